"""What a report is made from."""

import json
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from imaganation.config.controls import DrawnSettings
from imaganation.config.questions import Question
from imaganation.config.registration import Registration
from imaganation.config.report import ReportSettings
from imaganation.errors import InputError
from imaganation.imageset import Arm, read_info
from imaganation.report.blocks import Section
from imaganation.report.formats import counted
from imaganation.report.words import Row
from imaganation.stats.results import read_results
from imaganation.votes import CLASSIFIER, PROBE, TONE, ZERO_SHOT


@dataclass(frozen=True)
class ReportInputs:
    analysis: Path
    """The folder that `stats.analyse` wrote."""
    arms: Sequence[Arm]
    questions: Mapping[str, Question]
    config: Mapping[str, Any] = field(default_factory=dict)
    """The resolved config, as JSON values. The methods are written from it."""
    training: Mapping[tuple[str, int], Path] = field(default_factory=dict)
    """Each training's folder, by generator and seed."""
    probes: Mapping[str, Path] = field(default_factory=dict)
    """Each local labeller's folder, by question."""
    people: Path | None = None
    """The folder that `collect_votes` wrote."""
    record: Path | None = None
    """The folder that `record_votes` wrote."""
    left_out: Mapping[str, Path] = field(default_factory=dict)
    """For each set of whole pictures, the list of its files that could not be used."""
    unlabelled: Sequence[str] = ()
    """Sentences on the pictures that the user's table of labels leaves out."""
    crawls: Sequence[Mapping[str, Any]] = ()
    skipped: Sequence[str] = ()
    """Sites that the study went on without."""
    is_audit: bool = False
    reference: str = ""
    """What prompts are compared with, in words."""
    drawn: Mapping[str, DrawnSettings] = field(default_factory=dict)
    """The made-up generators, whose true shares are known."""
    registration: Registration | None = None
    changes: Sequence[tuple[str, Any, Any]] = ()
    """Each setting that differs from the registration: its key, and its value then and now."""
    sections: Sequence[Section] = ()
    """Further sections, shown after the results."""


class Results:
    """The inputs, read once."""

    def __init__(self, inputs: ReportInputs, settings: ReportSettings) -> None:
        self.inputs, self.settings = inputs, settings
        self.tables = read_results(inputs.analysis)
        if "comparison" not in self.tables:
            raise InputError(f"{inputs.analysis}: this folder holds no analysis.")
        self.by_prompt = bool(self["comparison"]["prompt"].count() or inputs.left_out)
        self.has_crops = bool(inputs.arms) and not self.by_prompt
        self.stats = dict(self["settings"][["name", "value"]].to_numpy())
        self.level = f"{100 * (1 - self.stats['alpha']):g}%"
        self.drawn = bool(self["sets"]["drawn"].any())
        real = [arm for arm in inputs.arms if arm.role == "real"]
        self.real_faces = settings.real_faces or any(
            read_info(arm.images).get("drawn") for arm in real
        )
        self.generators = list(self.where("sets", role="generated")["generator"].unique())
        self.people = _read(inputs.people / "summary.json") if inputs.people else {}
        matched = inputs.record and inputs.record / "matched.json"
        self.metadata = _read(matched)["tables"] if matched and matched.exists() else []
        self.probes = {name: _read(at / "accuracy.json") for name, at in inputs.probes.items()}
        self.training = {name: _read(at / "training.json") for name, at in inputs.training.items()}

    def __getitem__(self, name: str) -> pd.DataFrame:
        return self.tables[name]

    def where(self, name: str, **values: Any) -> pd.DataFrame:
        """The rows of a table that have these values; None stands for a missing one."""
        table = self.tables[name]
        chosen = np.ones(len(table), bool)
        for column, value in values.items():
            same = table[column].isna() if value is None else table[column] == value
            chosen &= same.to_numpy(bool, na_value=False)
        return table[chosen]

    def rows(self, name: str, **values: Any) -> Sequence[Row]:
        return self.where(name, **values).to_dict("records")

    @property
    def machines_ran(self) -> bool:
        """Otherwise every label was given, and nothing has looked at the pictures."""
        sources = [PROBE, ZERO_SHOT, CLASSIFIER, *[TONE] * self.by_prompt]
        return bool(self["shares"]["source"].isin(sources).any())

    def rated_by(self, question: str) -> str:
        """Who rated this question's pictures in a sitting, as a sentence. Empty if nobody did."""
        if not (sitting := self.people.get("sittings", {}).get(question)):
            return ""
        who = ["one author"] * sitting["authors"]
        who += [counted(sitting["colleagues"], "colleague")] * bool(sitting["colleagues"])
        return f"{' and '.join(who).capitalize()} rated {counted(sitting['labels'], 'picture')}."

    def setting(self, path: str) -> Any:
        """A value of the resolved config by its dotted key; None if it has none."""
        value: Any = self.inputs.config
        for key in path.split("."):
            value = (value or {}).get(key)
        return value


def _read(path: Path) -> dict[str, Any]:
    return json.loads(path.read_text(encoding="utf-8"))
