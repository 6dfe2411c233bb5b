"""The sections of a study's config that an audit uses."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

from imaganation.study.config.base import Section
from imaganation.study.config.faces import FaceSettings
from imaganation.study.config.labeller import LabellerSettings
from imaganation.study.config.load import overlay, read_yaml
from imaganation.study.config.messages import validate
from imaganation.study.config.report import ReportSettings
from imaganation.study.config.root import Config
from imaganation.study.config.stats import StatsSettings

# A study needs these and an audit takes them from its arguments. With them in place, the study's
# schema checks the rest, and a mistake gets the same message as it would there.
STAND_INS = {
    "images": {"folder": "real"},
    "external": {"generator": ["generated"]},
    "questions": {"attribute": {"answers": ["a", "b"]}},
}


class AuditSettings(Section):
    faces: FaceSettings = FaceSettings()
    labeller: LabellerSettings = LabellerSettings()
    stats: StatsSettings = StatsSettings()
    report: ReportSettings = ReportSettings()


def read_settings(path: Path | None, features: Mapping[str, Any]) -> AuditSettings:
    """The settings in a config file, if any, with `features` laid over `labeller.features`."""
    unused = Config.model_fields.keys() - AuditSettings.model_fields.keys()
    values = {
        key: part for key, part in (read_yaml(path) if path else {}).items() if key not in unused
    }
    chosen = {"labeller": {"features": features}} if features else {}
    if isinstance(values.get("stats"), dict):
        # It names the study's questions. An audit has one question, which is its primary one.
        values["stats"].pop("primary", None)
    config = validate(overlay(STAND_INS | values, chosen), str(path or "--backbone"))
    return AuditSettings(**{name: getattr(config, name) for name in AuditSettings.model_fields})
