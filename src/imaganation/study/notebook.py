"""`audit` and `audit_prompts`, for programs and notebooks. The commands call these."""

from collections.abc import Callable, Mapping, Sequence
from os import PathLike
from pathlib import Path
from typing import Any, TypeAlias, Unpack

import altair as alt
import pandas as pd

from imaganation.engine.layout import MANIFEST
from imaganation.engine.plan import Plan
from imaganation.errors import InputError
from imaganation.files import digest, owner_only, write_text
from imaganation.labels.metadata import metadata_in
from imaganation.prompts.reference import shipped
from imaganation.report.comparisons import changes_chart
from imaganation.report.figures import THEME
from imaganation.report.prompts import problems, reference_chart
from imaganation.stats.results import read_results
from imaganation.study.asked import Asked
from imaganation.study.audit import run_audit
from imaganation.study.audit_config import audit_config, prompts_config
from imaganation.study.audit_store import default_cache
from imaganation.study.choices import Choices, Reading, one_or_more
from imaganation.study.findings import Findings

Place = str | PathLike[str]
Table: TypeAlias = Place | pd.DataFrame | None
# One attribute, several, or several with the `OWN_OPTIONS` of each.
Attributes = str | Sequence[str] | Mapping[str, Mapping[str, Any] | None]
OWN_OPTIONS = ("answers", "wording", "label_column", "map")


def audit(
    real: Place,
    generated: Place | Sequence[Place],
    *,
    attribute: Attributes,
    metadata: Table = None,
    answers: str | Sequence[str] = (),
    wording: str | Mapping[str, str] | None = None,
    labels: Table = None,
    out: Place | None = None,
    name: str = "generator",
    backbone: Place | None = None,
    classifier: Place | None = None,
    controls: Mapping[str, Place] | None = None,
    configfile: Place | None = None,
    cache: Place | None = None,
    profile: str | None = None,
    tile: str = "auto",
    **reading: Unpack[Reading],
) -> Findings:
    """Compare images from any generator, a folder for each seed, with the real ones.

    The arguments are those of `imaganation audit`. A table may be a DataFrame. `attribute` may list
    several, or map each to its own `answers`, `wording`, `label_column` and `map`.
    """
    seeds = _existing(generated)
    run = _Run(out, cache, [*_existing(real), *seeds], attribute)
    table = run.file("metadata", metadata)
    if table and not reading.get("name_pattern"):
        table = metadata_in(table)
    asked = run.asked(attribute, answers, wording, labels, reading, backbone, classifier)
    config = audit_config(
        _existing(real)[0],
        seeds,
        table,
        asked,
        name=name,
        configfile=run.file("config", configfile),
        controls={answer: _existing(path)[0] for answer, path in (controls or {}).items()},
        tile=tile,
    )
    found = run.findings(config, profile)
    found.chart = _charts(changes_chart, found.query("minority"))
    return found


def audit_prompts(
    models: Place | Sequence[Place] | Mapping[str, Place | Sequence[Place]],
    *,
    attribute: Attributes,
    answers: str | Sequence[str] = (),
    reference: Table = None,
    labels: Table = None,
    prompts: Table = None,
    controls: Mapping[str, str | Sequence[str]] | None = None,
    wording: str | Mapping[str, str] | None = None,
    out: Place | None = None,
    backbone: Place | None = None,
    classifier: Place | None = None,
    configfile: Place | None = None,
    cache: Place | None = None,
    profile: str | None = None,
    tile: str = "auto",
    prompt_from: str | None = None,
    reference_columns: str | Sequence[str] = (),
    reference_unit: str | None = None,
    **reading: Unpack[Reading],
) -> Findings:
    """Compare each prompt's pictures with its reference shares, and the models with each other.

    The arguments are those of `imaganation audit-prompts`. A table may be a DataFrame. `models`
    may map each name to a folder for each seed, and `controls` maps answers to prompts.
    """
    if not isinstance(models, Mapping):
        models = dict(zip(model_names(_existing(models)), _existing(models), strict=True))
    named = {name: _existing(seeds) for name, seeds in models.items()}
    run = _Run(
        out, cache, _existing([path for seeds in named.values() for path in seeds]), attribute
    )
    known = (controls or {}).items()
    config = prompts_config(
        named,
        run.asked(attribute, answers, wording, labels, reading, backbone, classifier),
        reference=run.file("reference", shipped(reference)),
        table=run.file("prompts", prompts),
        controls=[(answer, one) for answer, own in known for one in one_or_more(own)],
        configfile=run.file("config", configfile),
        tile=tile,
        prompt_from=prompt_from,
        reference_columns=one_or_more(reference_columns),
        reference_unit=reference_unit,
    )
    found = run.findings(config, profile)
    found.chart = _charts(reference_chart, found.query("headline"))
    plan = Plan.read(found.study / MANIFEST)
    lists = plan.maker(plan.published["report.html"]).inputs["sources"]["left_out"]
    left_out = {model: found.study / path for model, path in lists.items()}
    found.problems = list(problems(found.tables, left_out))
    return found


def _charts(chart: Callable[[pd.DataFrame], Any], rows: pd.DataFrame) -> Any:
    """One for each question, side by side."""
    charts = [chart(own) for _, own in rows.groupby("question", sort=False)] or [chart(rows)]
    return (charts[0] if len(charts) == 1 else alt.hconcat(*charts)).configure(**THEME)


def _existing(places: Place | Sequence[Place]) -> list[Path]:
    listed = [places] if isinstance(places, str | PathLike) else places
    paths = [Path(place).expanduser() for place in listed]
    if not paths:
        raise InputError("Name at least one folder.")
    if lacking := [path for path in paths if not path.exists()]:
        raise InputError(f"{lacking[0]}: no such file or folder.")
    return paths


def model_names(models: list[Path]) -> list[str]:
    """Each folder's name, after as many of its parents' as tell them apart."""
    parts = [(path if path.is_dir() else path.with_suffix("")).absolute().parts for path in models]
    for depth in range(1, max(map(len, parts)) + 1):
        names = ["/".join(own[-depth:]) for own in parts]
        if len({"real", *(name.lower() for name in names)}) > len(names):
            return names
    raise InputError("A model's folder is given twice.")


class _Run:
    def __init__(
        self, out: Place | None, cache: Place | None, sources: list[Path], attribute: Attributes
    ) -> None:
        self.cache, self.inputs = Path(cache).expanduser() if cache else None, list[Path]()
        self.root = self.cache or default_cache()
        name = digest([str(path.resolve()) for path in sources], attribute)[:16]
        self.out = Path(out).expanduser() if out else self.root / "reports" / name

    def file(self, name: str, table: Table) -> Path | None:
        if table is None:
            return None
        if isinstance(table, pd.DataFrame):
            # Named by its content, so that an earlier audit still finds the table that it read.
            text = table.to_csv(index=any(table.index.names))
            path = self.root / "given" / digest(text)[:16] / f"{name}.csv"
            with owner_only():
                write_text(path, text)
            return path
        self.inputs += _existing(table)
        return self.inputs[-1]

    def asked(
        self,
        attribute: Attributes,
        answers: str | Sequence[str],
        wording: str | Mapping[str, str] | None,
        labels: Table,
        reading: Reading,
        *models: Place | None,
    ) -> list[Asked]:
        named = (
            attribute if isinstance(attribute, Mapping) else dict.fromkeys(one_or_more(attribute))
        )
        shared = {"answers": answers, "wording": wording, **reading}
        if not named or (len(named) > 1 and any(map(shared.get, OWN_OPTIONS))):
            raise InputError(
                f"Name at least one attribute. With several, give {', '.join(OWN_OPTIONS)} to each "
                "one, as in attribute={'glasses': {'answers': ['yes', 'no']}, 'age': {}}."
            )
        backbone, classifier = (str(model) if model else None for model in models)
        table, asked = self.file("labels", labels), []
        for name, own in named.items():
            if unknown := {*(own or ())} - {*OWN_OPTIONS}:
                raise TypeError(f"the attribute {name} has no option '{min(unknown)}'")
            options: dict[str, Any] = {**shared, **(own or {})}
            listed, words = options.pop("answers") or (), options.pop("wording")
            listed = listed.split(",") if isinstance(listed, str) else listed
            listed, choices = [str(answer).strip() for answer in listed], Choices.of(**options)
            asked.append(Asked(name, listed, words, table, backbone, classifier, choices))
        return asked

    def findings(self, config: Mapping[str, Any], profile: str | None) -> Findings:
        study = run_audit(config, self.out, self.cache, profile, self.inputs)
        tables = read_results(self.out)
        found = Findings(tables["comparison"])
        found.labels = pd.read_csv(self.out / "labels.csv", keep_default_na=False, na_values=[""])
        found.tables, found.report, found.study = tables, self.out / "report.html", study
        found.problems = []
        return found
