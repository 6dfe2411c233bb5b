"""`compare_table`: findings for someone who already has the labels, and perhaps no pictures."""

import logging
from collections.abc import Mapping, Sequence
from dataclasses import replace
from functools import cache
from os import PathLike
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Unpack

import numpy as np
import pandas as pd
from pydantic import ValidationError

from imaganation.config.prompts import BLS_TABLE, ShareReading, reference_name
from imaganation.config.questions import Question, fold, number_of
from imaganation.config.stats import StatsSettings
from imaganation.errors import InputError
from imaganation.labels.owners import MODEL_COLUMNS
from imaganation.names import PROMPT_COLUMNS, SUBJECT_COLUMNS
from imaganation.outputs import own_output
from imaganation.prompts.members import shares_by_prompt
from imaganation.prompts.reference import shipped
from imaganation.prompts.units import ungrouped
from imaganation.stats.analysis import tables_of
from imaganation.stats.counts import MAX_IMAGES
from imaganation.stats.evidence import as_given
from imaganation.stats.observations import (
    GENERATED,
    REAL,
    UNLABELLED,
    UNSURE,
    Given,
    Observations,
)
from imaganation.stats.results import LAYOUT, results_table, write_analysis
from imaganation.study.choices import Choices, Reading, one_or_more
from imaganation.study.findings import Findings
from imaganation.study.label_rows import (
    COUNT,
    COUNTS,
    SET,
    Table,
    answered,
    by_answer,
    cells_of,
    read_rows,
    without_totals,
)
from imaganation.study.repeats import one_row_each
from imaganation.tables import TextTable, column_name, number_in, write_csv
from imaganation.votes import NOBODY, SEVERAL, TABLE

log = logging.getLogger(__name__)
MAX_COMPARISONS = 10_000
# A seed is a slip if it has fewer rows than this, and another has over so many times as many.
STRAY_ROWS, STRAY_RATIO = 5, 10
TITLE = "Does the generator exaggerate the reference's skew?"


def compare_table(
    table: Table | Mapping[str, Table],
    *,
    attribute: str,
    set: str | None = None,
    real: object = None,
    by: str | None = None,
    seed: str | None = None,
    count: str | None = None,
    repeats: str | None = None,
    reference: Table | None = None,
    reference_columns: str | Sequence[str] = (),
    reference_unit: str | None = None,
    answers: str | Sequence[str] = (),
    alpha: float = 0.05,
    margin: float | None = None,
    population: bool = False,
    report: str | PathLike[str] | None = None,
    **reading: Unpack[Reading],
) -> Findings:
    """Compare each generator's labels with the real images', or with a reference's shares.

    `attribute`, `set`, `by`, `seed` and `count` name columns. Rows whose `set` is `real` are the
    real images, and each other value is a generator. `table` may instead map each set's name to
    its own table. Each value of `by` is compared apart, with the real rows that have it, or else
    with those that have none. Returns the rows of `comparison.csv`, with every table in
    `.tables`. `repeats` says what several rows for one file are: `ratings`, `faces` or `pictures`.
    `report` is a folder in which to write all that a prompt audit does.
    """
    choices, chosen = Choices.of(**reading), one_or_more(reference_columns)
    reference = shipped(reference)
    try:
        settings = StatsSettings(alpha=alpha, margin=margin, real_is_population=population)
        shares = ShareReading.model_validate(
            {"reference_columns": chosen, "reference_unit": reference_unit}
        )
    except ValidationError as error:
        raise InputError("{loc[0]}: {msg}.".format(**error.errors()[0])) from None
    if reference is None and shares != ShareReading():
        raise InputError("--reference-column and --reference-unit need a table as --reference.")
    if real is not None and (reference is not None or not (set or isinstance(table, Mapping))):
        raise InputError(
            "--real is a value of the column that --set names, and takes no --reference."
        )
    rows = read_rows(table, [*filter(None, (attribute, set, by, seed, count))], choices)
    listed = [a.strip() for a in answers.split(",")] if isinstance(answers, str) else answers or ()
    question = Question.model_construct(
        answers=list(map(str, listed)), label_column=choices.label_column
    )
    if not count and (long := by_answer(rows, attribute, question)):
        rows, count = long, COUNT
    set = set or (SET if isinstance(table, Mapping) else _usual(rows, "--set", MODEL_COLUMNS))
    if real is None and not by:
        by = _usual(rows, "--by", [*PROMPT_COLUMNS, *SUBJECT_COLUMNS])
    question, labels, column = answered(rows, attribute, question, choices)
    named = {"generator": set, "prompt": by, "seed": seed, "count": count}
    used = {role: name for role, name in named.items() if name}
    if len({column, *map(column_name, used.values())}) <= len(used):
        raise InputError(
            "Two of --attribute, --set, --by, --seed and --count name the same column. Each option "
            f"needs a column of its own: {', '.join(used.values())}."
        )
    cells = cells_of(rows, used).assign(label=labels)
    if not (count or cells.duplicated().any()) and (heading := rows.first_of(COUNTS)):
        raise InputError(
            f"{rows.path}: its rows look like counts. Give --count {heading}, or rename that "
            "column if it does not hold counts."
        )
    cells = without_totals(rows, one_row_each(rows, cells, repeats, choices.settings.file_column))
    rows = replace(rows, lines=[rows.lines[at] for at in cells.index])
    cells = cells.reset_index(drop=True)
    codes = {"": UNLABELLED} | {answer: at for at, answer in enumerate(question.answers)}
    pictures = _pictures(rows, cells, named, real)
    if question.scale:
        pictures[f"number:{TABLE}"] = cells["label"].map(number_of).astype(float)
    pictures[f"label:{TABLE}"] = cells["label"].map(cache(question.band)).map(codes).fillna(UNSURE)
    if not ((pictures := pictures.query("count > 0"))["role"] == GENERATED).any():
        raise InputError(f"{rows.path}: no generated picture is counted.")
    seen = replace(Observations.of(pictures, attribute, question.answers), scale=question.on_scale)
    if real is not None and not seen.counted(seen.labellings[TABLE], seen.rows(REAL)).definite:
        raise InputError(f"{rows.path}: no real row has a definite answer.")
    given = {} if real is not None else _given(reference, attribute, question, pictures, shares)
    made = tables_of([seen], settings, {attribute: given})
    tables = {name: results_table(name, made.get(name, [])) for name in LAYOUT}
    found = Findings(tables["comparison"])
    found.tables, found.labels = tables, cells.rename(columns={"label": attribute})
    if report:
        read = [*(table.values() if isinstance(table, Mapping) else [table]), reference]
        inputs = [Path(one) for one in read if isinstance(one, str | PathLike)]
        against = reference_name(reference is BLS_TABLE, reference is not None, real is not None)
        found.report = _write_report(found, {attribute: question}, Path(report), inputs, against)
    return found


def _usual(rows: TextTable, option: str, names: Sequence[str]) -> str | None:
    """To pool unlike prompts or models unasked would hide what each does."""
    if column := rows.first_of(names):
        log.warning("%s: took the column '%s' as %s.", rows.path, column, option)
    return column


def _pictures(
    rows: TextTable, cells: pd.DataFrame, named: dict[str, str | None], real: object
) -> pd.DataFrame:
    where, lines = rows.path, rows.lines
    sets = cells.get("generator", pd.Series("generator", cells.index))
    is_real = sets.map(fold) == fold(str(REAL if real is None else real))
    if real is None and is_real.any():
        raise InputError(
            f"{where}: some rows are of the set 'real'. Give --real real, and no --reference."
        )
    if real is not None and (is_real.all() or not is_real.any()):
        raise InputError(
            f"{where}: the column '{named['generator']}' must hold '{real}' and at least one other "
            f"value. It holds: {_some(sets)}."
        )
    for role in cells.columns.drop("label"):
        if (empty := (cells[role] == "") & (~is_real | (role == "count"))).any():
            raise InputError(
                f"{where}, line {lines[empty.argmax()]}: the column '{named[role]}' is empty."
            )
    pictures = pd.DataFrame(
        {
            "role": np.where(is_real, REAL, GENERATED),
            "generator": sets.mask(is_real, REAL),
            "count": 1,
        }
    )
    pictures["prompt"] = cells["prompt"].mask(cells["prompt"] == "") if "prompt" in cells else None
    pictures["shows"] = cells["label"].map(fold).where(lambda words: words.isin([NOBODY, SEVERAL]))
    pictures["face_found"] = pictures["shows"].isna()
    if "count" in cells:
        pictures["count"] = [
            _count(f"{where}, line {line}", cell)
            for line, cell in zip(lines, cells["count"], strict=True)
        ]
    if "seed" in cells:
        _refuse_stray_seeds(rows, pictures.assign(seed=cells["seed"])[~is_real].query("count > 0"))
        numbered = cells["seed"][~is_real].str.fullmatch(r"\d{1,15}").all()
        pictures["seed"] = (
            cells["seed"].mask(is_real, 0).astype(int)
            if numbered
            else pd.factorize(cells["seed"], sort=True)[0]
        )
    if len(pictures[~is_real].drop_duplicates(["generator", "prompt"])) > MAX_COMPARISONS:
        raise InputError(f"{where}: over {MAX_COMPARISONS:,} pairs of generator and prompt.")
    return pictures


def _count(where: str, cell: str) -> int:
    count = number_in(where, ungrouped(cell))
    if not 0 <= count <= MAX_IMAGES or count % 1 or cell.endswith(".000"):
        raise InputError(
            f"{where}: the count, {cell}, must be a whole number of pictures, in plain digits."
        )
    return int(count)


def _given(
    table: Table | None, name: str, question: Question, pictures: pd.DataFrame, how: ShareReading
) -> Given:
    if not isinstance(table, pd.DataFrame):
        path = Path(table) if table else None
        return as_given(shares_by_prompt(path, name, question, pictures, how))
    with TemporaryDirectory() as folder:
        table.to_csv(path := Path(folder, "reference.csv"), index=any(table.index.names))
        return _given(path, name, question, pictures, how)


def _refuse_stray_seeds(rows: TextTable, samples: pd.DataFrame) -> None:
    """Seeds weigh the same, so a mistyped one would give a single image a whole seed's weight."""
    sizes = samples.groupby(["generator", "seed"])["count"].transform("sum")
    largest = sizes.groupby(samples["generator"]).transform("max")
    if (stray := (sizes < STRAY_ROWS) & (sizes * STRAY_RATIO < largest)).any():
        at = int(stray.idxmax())
        raise InputError(
            f"{rows.path}, line {rows.lines[at]}: the seed '{samples['seed'][at]}' has {sizes[at]} "
            f"of the rows, and another has {largest[at]}, so the seed may be mistyped. Correct it, "
            "or remove its rows."
        )


def _write_report(
    found: Findings, questions: dict[str, Question], out: Path, inputs: list[Path], against: str
) -> Path:
    from imaganation.config.report import ReportSettings
    from imaganation.report import ReportInputs, write_report

    names = ["report.html", "comparison.csv", "labels.csv"]
    with own_output(out, "compare --report", names, inputs=inputs, shareable=True) as draft:
        write_analysis(draft, found.tables, drawn=False)
        write_csv(draft / "labels.csv", found.labels)
        write_report(
            ReportInputs(draft, [], questions, is_audit=True, reference=against),
            ReportSettings(title=TITLE),
            draft,
        )
    return out / "report.html"


def _some(values: pd.Series | pd.DataFrame | list[str]) -> str:
    return ", ".join(list(dict.fromkeys(map(str, values)))[:8])[:200] or "nothing"
