"""A step is one job of a study. Its folder's name is a hash of all that decides its results."""

import json
from collections.abc import Iterator
from dataclasses import asdict, dataclass, field
from functools import cached_property
from pathlib import Path
from typing import Any, NamedTuple, NewType, Self

from imaganation.config.secrets import concealed
from imaganation.engine.layout import RECORD, RESULTS
from imaganation.errors import require_format
from imaganation.files import digest, write_text

VERSION = 1
KEY_LENGTH = 12
Made = NewType("Made", str)
"""A step's folder, or a file in it."""


@dataclass(frozen=True)
class Step:
    rule: str
    place: str
    """Where its results lie below `results/`, whatever the key."""
    version: str
    """Its stage's version constant, or the hash of its code."""
    keyed: dict[str, Any]
    """The settings that are in the key, by their names in the config."""
    settings: dict[str, Any]
    """The same settings in full, as the job gets them."""
    inputs: dict[str, Any]
    """What earlier steps made: paths, alone or in lists and mappings."""
    supplied: dict[str, dict[str, str]]
    """What the user supplied: for each kind, the paths and their content hashes."""
    code: str = ""
    """The hash of its code, kept for the record even where a version constant is in the key."""

    @cached_property
    def key(self) -> str:
        contents = {kind: sorted(files.values()) for kind, files in self.supplied.items() if files}
        return digest(self.place, self.version, self.keyed, self.inputs, contents)[:KEY_LENGTH]

    @property
    def folder(self) -> Made:
        return Made(f"{RESULTS}/{self.place}/{self.key}")

    @property
    def record(self) -> Path:
        return Path(self.folder, RECORD)

    def recorded(self) -> dict[str, Any]:
        """Its fields as a record or a manifest has them. They may no longer give its key."""
        return dict(concealed(asdict(self)))

    @classmethod
    def under(cls, key: str, fields: dict[str, Any]) -> Self:
        """A step that was recorded under this key."""
        step = cls(**fields)
        vars(step)["key"] = key
        return step

    def __truediv__(self, name: str) -> Made:
        return Made(f"{self.folder}/{name}")

    def needs(self, name: str | None = None) -> list[Made]:
        """The paths under one input, or under all."""
        return list(dict.fromkeys(_paths(self.inputs.get(name) if name else self.inputs)))


def _paths(value: Any) -> Iterator[Made]:
    if isinstance(value, str) and value.startswith(f"{RESULTS}/"):
        yield Made(value)
    elif isinstance(value, dict | list):
        for item in value.values() if isinstance(value, dict) else value:
            yield from _paths(item)


class Cost(NamedTuple):
    """An estimate: the images that a step handles, and the seconds that takes one slow core."""

    images: int
    seconds: float


@dataclass
class Plan:
    """Every step of a study, each after those it needs."""

    steps: dict[str, Step] = field(default_factory=dict)
    """By key."""
    published: dict[str, Made] = field(default_factory=dict)
    """Stable names below `results/`, and what is copied to each."""
    costs: dict[str, Cost] = field(default_factory=dict, compare=False)
    """By key. Only a plan that was just made has them."""

    def maker(self, path: str) -> Step:
        return next(self.steps[part] for part in path.split("/") if part in self.steps)

    @cached_property
    def key(self) -> str:
        return digest(sorted(self.steps), self.published)[:KEY_LENGTH]

    @property
    def marker(self) -> Path:
        """Exists while the stable names hold this plan's results."""
        return RESULTS / "current" / self.key

    def write(self, path: Path, *, for_jobs: bool = False, **more: Any) -> None:
        """Only a plan that is written `for_jobs` holds the settings that may be secret."""
        steps = {key: asdict(s) if for_jobs else s.recorded() for key, s in self.steps.items()}
        content = {"format": VERSION, "published": self.published, "steps": steps, **more}
        write_text(path, json.dumps(content))

    @classmethod
    def read(cls, path: Path) -> Self:
        content = json.loads(path.read_text())
        require_format(path, "plan", content["format"], VERSION)
        steps = {key: Step.under(key, step) for key, step in content["steps"].items()}
        return cls(steps, content["published"])
