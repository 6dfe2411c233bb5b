"""What the modules of this package add their steps to."""

import json
from collections.abc import Mapping, Sequence
from functools import cache
from pathlib import Path
from typing import Any, TypeVar

from pydantic import BaseModel
from pydantic_core import to_jsonable_python

from imaganation.errors import InputError
from imaganation.study.code import code_hash
from imaganation.study.config.base import keyed
from imaganation.study.config.root import Config
from imaganation.study.hashes import Hashes
from imaganation.study.steps import Made, Plan, Step

Settings = TypeVar("Settings", bound=BaseModel)


class Planner:
    def __init__(self, config: Config) -> None:
        self.config = config
        self.plan = Plan()
        self.hashes = Hashes()
        self._code = cache(lambda rule: code_hash(rule, self.hashes))
        self._content = cache(self.hashes.of)

    def add(
        self,
        rule: str,
        place: str,
        *,
        version: object = None,
        settings: Mapping[str, Any] | None = None,
        supplied: Mapping[str, Sequence[Path]] | None = None,
        **inputs: Any,
    ) -> Step:
        """Add a step that `scripts/<rule>.py` runs. It sees only what is given here.

        A costly step names a `version`, so that it survives changes to its code; any other is
        keyed by its code. `settings` are named by their config keys.
        """
        slices = {name: to_jsonable_python(keyed(v)) for name, v in (settings or {}).items()}
        step = Step(
            rule=rule,
            place=place,
            version=self._code(rule) if version is None else str(version),
            # Like a default setting, an empty slice or input is left out: adding one to a stage
            # in a later release must change no key.
            keyed={name: value for name, value in slices.items() if value not in ({}, None)},
            settings=_in_order(to_jsonable_python(settings or {})),
            inputs=_in_order({name: value for name, value in inputs.items() if value}),
            supplied={
                kind: {str(path): self._content(path) for path in paths}
                for kind, paths in (supplied or {}).items()
            },
            code=self._code(rule),
        )
        self.plan.steps[step.key] = step
        return step

    def publish(self, name: str, made: Made) -> None:
        """Have a file or folder copied to `results/<name>` when the study finishes."""
        self.plan.published[name] = made


def _in_order(value: dict[str, Any]) -> dict[str, Any]:
    """The order of a config's keys is in no key, so no job may see it."""
    return dict(json.loads(json.dumps(value, sort_keys=True)))


def user_file(key: str, name: str) -> Path:
    path = Path(name).expanduser()
    if not path.is_file():
        raise InputError(f"{key}: there is no file {path}.")
    return path


def user_folder(key: str, name: str) -> Path:
    path = Path(name).expanduser()
    if not path.is_dir():
        raise InputError(f"{key}: there is no folder {path}.")
    return path


def without(settings: Settings, *names: str) -> Settings:
    """`settings` with the fields that a step does not read put back to their defaults."""
    fields = type(settings).model_fields
    defaults = {name: fields[name].get_default(call_default_factory=True) for name in names}
    return settings.model_copy(update=defaults)


def only(settings: Settings, *names: str) -> Settings:
    return without(settings, *(name for name in type(settings).model_fields if name not in names))
