"""`compare_table`: findings for someone who already has the labels, and perhaps no pictures."""

from collections import Counter
from collections.abc import Sequence
from os import PathLike
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import TypeAlias

import numpy as np
import pandas as pd
from pydantic import ValidationError

from imaganation.config.questions import Question, fold
from imaganation.config.stats import StatsSettings
from imaganation.errors import InputError
from imaganation.outputs import own_output
from imaganation.prompts.members import shares_by_prompt
from imaganation.prompts.reference import PROMPT, ungrouped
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
from imaganation.study.findings import Findings
from imaganation.tables import BLANKS, column_name, number_in, read_table, write_csv
from imaganation.votes import CANT_TELL, NOBODY, SEVERAL, TABLE

Table: TypeAlias = pd.DataFrame | str | PathLike[str]
MAX_ANSWERS, MAX_COMPARISONS = 20, 10_000
# A seed is a slip if it has fewer rows than this, and another has over so many times as many.
STRAY_ROWS, STRAY_RATIO = 5, 10
COUNTS = ("count", "counts", "n", "frequency", "freq", "images", "pictures")
TITLE = "Does the generator exaggerate the reference's skew?"


def compare_table(
    table: Table,
    *,
    attribute: str,
    set: str | None = None,
    real: object = None,
    by: str | None = None,
    seed: str | None = None,
    count: str | None = None,
    reference: Table | None = None,
    answers: str | Sequence[str] = (),
    unsure: str | Sequence[str] | None = None,
    alpha: float = 0.05,
    margin: float | None = None,
    population: bool = False,
    report: str | PathLike[str] | None = None,
) -> Findings:
    """Compare each generator's labels with the real images', or with a reference's shares.

    `attribute`, `set`, `by`, `seed` and `count` name columns. Rows whose `set` is `real` are the
    real images, and each other value is a generator. Each value of `by` is compared apart, with
    the real rows that have it, or else with those that have none. A label in `unsure` is "can't
    tell", and an empty one is missing. Returns the rows of `comparison.csv`, with every table in
    `.tables`. `report` is a folder in which to write all that a prompt audit does.
    """
    try:
        settings = StatsSettings(alpha=alpha, margin=margin, real_is_population=population)
    except ValidationError as error:
        raise InputError("{loc[0]}: {msg}.".format(**error.errors()[0])) from None
    if real is not None and (reference is not None or not set):
        raise InputError(
            "--real is a value of the column that --set names, and takes no --reference."
        )
    where, frame = _read(table, [name for name in (attribute, set, by, seed, count) if name])
    if reference is not None and not by:
        by = next((name for name in PROMPT if name in frame), None)
    named = {"label": attribute, "generator": set, "prompt": by, "seed": seed, "count": count}
    cells = _cells(where, frame, {role: name for role, name in named.items() if name})
    if (
        not count
        and not cells.duplicated().any()
        and (heading := next((n for n in COUNTS if n in frame), None))
    ):
        raise InputError(
            f"{where}: its rows look like counts. Give --count {heading}, or rename that column."
        )
    pictures = _pictures(where, cells, named, real)
    question, codes = _codes(
        f"{where}: the column '{attribute}'",
        cells["label"],
        _listed(answers),
        _listed(unsure, None),
    )
    pictures = pictures.assign(**{f"label:{TABLE}": codes}).query("count > 0")
    if not (pictures["role"] == GENERATED).any():
        raise InputError(f"{where}: no generated picture is counted.")
    seen = Observations.of(pictures, attribute, question.answers)
    if real is not None and not seen.counted(seen.labellings[TABLE], seen.rows(REAL)).definite:
        raise InputError(f"{where}: no real row has a definite answer.")
    given = {} if real is not None else _given(reference, attribute, question, pictures["prompt"])
    rows = tables_of([seen], settings, given)
    tables = {name: results_table(name, rows.get(name, [])) for name in LAYOUT}
    found = Findings(tables["comparison"])
    found.tables, found.labels = (
        tables,
        cells.rename(columns={"label": attribute}).reset_index(drop=True),
    )
    if report:
        inputs = [Path(one) for one in (table, reference) if isinstance(one, str | PathLike)]
        found.report = _write_report(found, {attribute: question}, Path(report), inputs)
    return found


def _listed(words: str | Sequence[str] | None, separator: str | None = ",") -> list[str]:
    if isinstance(words, str):
        words = words.split(separator) if separator else [words]
    return [str(word).strip() for word in words or []]


def _read(table: Table, names: list[str]) -> tuple[str, pd.DataFrame]:
    if not isinstance(table, pd.DataFrame):
        read = read_table(Path(table), names)
        return str(table), pd.DataFrame(
            read.rows, [f"line {at}" for at in read.lines], read.columns
        )
    frame = table.rename(columns=lambda name: column_name(str(name)))
    return "The table", frame.set_axis([f"row {at}" for at in range(1, len(frame) + 1)])


def _cells(where: str, frame: pd.DataFrame, columns: dict[str, str]) -> pd.DataFrame:
    """The columns as text, under their roles. Each value is spelt as it most often is."""
    if len({*map(column_name, columns.values())}) < len(columns):
        raise InputError(f"Each option needs a column of its own: {', '.join(columns.values())}.")
    cells = {}
    for role, name in columns.items():
        if (count := list(frame).count(column_name(name))) != 1:
            raise InputError(f"{where}: {count} columns are named '{name}'. It has {_some(frame)}.")
        text = frame[column_name(name)].astype("string").fillna("").str.strip()
        usual = {fold(word): word for word, _ in reversed(Counter(text).most_common())}
        usual |= dict.fromkeys(BLANKS, "")
        cells[role] = text.map({word: usual[fold(word)] for word in {*text}}).astype(object)
    return pd.DataFrame(cells)


def _pictures(
    where: str, cells: pd.DataFrame, named: dict[str, str | None], real: object
) -> pd.DataFrame:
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
            raise InputError(f"{where}, {empty.idxmax()}: the column '{named[role]}' is empty.")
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
        pictures["count"] = [_count(f"{where}, {at}", cell) for at, cell in cells["count"].items()]
    if "seed" in cells:
        _refuse_stray_seeds(where, pictures.assign(seed=cells["seed"])[~is_real].query("count > 0"))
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


def _codes(
    where: str, labels: pd.Series, answers: list[str], unsure: list[str]
) -> tuple[Question, pd.Series]:
    others = {*map(fold, unsure), CANT_TELL, NOBODY, SEVERAL}
    words = sorted(word for word in {*labels} - {""} if fold(word) not in others)
    if not 2 <= len({*map(fold, answers)} or words) == len(answers or words) <= MAX_ANSWERS:
        raise InputError(
            f"{where} must hold from 2 to {MAX_ANSWERS} different answers, and holds "
            f"{len(answers or words)}: {_some(answers or words)}. "
            "--answers lists them, with any that no row has."
        )
    question = Question.model_construct(answers=answers or words)
    codes = {"": UNLABELLED}
    for word in words:
        if (answer := question.meaning(word)) is None:
            raise InputError(f"{where} holds '{word}', which is none of --answers or --unsure.")
        codes[word] = question.answers.index(answer)
    return question, labels.map(codes).fillna(UNSURE)


def _given(reference: Table | None, name: str, question: Question, prompts: pd.Series) -> Given:
    if not isinstance(reference, pd.DataFrame):
        return as_given(
            shares_by_prompt(Path(reference) if reference else None, name, question, prompts)
        )
    with TemporaryDirectory() as folder:
        reference.to_csv(path := Path(folder, "reference.csv"), index=any(reference.index.names))
        return _given(path, name, question, prompts)


def _refuse_stray_seeds(where: str, samples: pd.DataFrame) -> None:
    """Seeds weigh the same, so a mistyped one would give a single image a whole seed's weight."""
    sizes = samples.groupby(["generator", "seed"])["count"].transform("sum")
    largest = sizes.groupby(samples["generator"]).transform("max")
    if (stray := (sizes < STRAY_ROWS) & (sizes * STRAY_RATIO < largest)).any():
        at = stray.idxmax()
        raise InputError(
            f"{where}, {at}: the seed '{samples['seed'][at]}' has {sizes[at]} of the rows, and "
            f"another has {largest[at]}. Correct it, or remove its rows."
        )


def _write_report(
    found: Findings, questions: dict[str, Question], out: Path, inputs: list[Path]
) -> Path:
    from imaganation.config.report import ReportSettings
    from imaganation.report import ReportInputs, write_report

    names = ["report.html", "comparison.csv", "labels.csv"]
    with own_output(out, "compare --report", names, inputs=inputs, shareable=True) as draft:
        write_analysis(draft, found.tables, drawn=False)
        write_csv(draft / "labels.csv", found.labels)
        write_report(
            ReportInputs(draft, [], questions, is_audit=True), ReportSettings(title=TITLE), draft
        )
    return out / "report.html"


def _some(values: pd.Series | pd.DataFrame | list[str]) -> str:
    return ", ".join(list(dict.fromkeys(map(str, values)))[:8])[:200] or "nothing"
