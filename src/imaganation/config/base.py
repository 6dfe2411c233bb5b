"""What every section of the config shares."""

import json
import re
from collections.abc import Collection
from decimal import Decimal
from functools import cache
from pathlib import Path
from typing import Annotated, Any, ClassVar, get_args

from pydantic import BaseModel, ConfigDict, Field, ValidationInfo, field_validator, model_validator
from pydantic_core import to_jsonable_python

FIRST_DEFAULTS = Path(__file__).with_name("first_defaults.json")
# Names become folders, so they are kept to what every file system and shell takes as it is.
Name = Annotated[str, Field(pattern=r"^[A-Za-z0-9][A-Za-z0-9_-]*$", max_length=64)]


class Settings(BaseModel):
    """A group of settings. The docstring under each field is its entry in the config reference."""

    # The fields without which another cannot be understood. A step that reads it gets them too.
    goes_with: ClassVar[dict[str, tuple[str, ...]]] = {}

    model_config = ConfigDict(
        extra="forbid",
        frozen=True,
        allow_inf_nan=False,
        use_attribute_docstrings=True,
        defer_build=True,
    )

    @model_validator(mode="before")
    @classmethod
    def _empty_is_default(cls, value: Any) -> Any:
        """YAML reads a section whose keys are all commented out as null."""
        return {} if value is None else value

    @field_validator("*", mode="before")
    @classmethod
    def _counts_as_typed(cls, value: Any, info: ValidationInfo) -> Any:
        if not _holds_counts(cls.model_fields[str(info.field_name)].annotation):
            return value
        return list(map(_count, value)) if isinstance(value, list) else _count(value)


def _holds_counts(annotation: Any) -> bool:
    return (
        annotation is int
        or type(annotation) is int
        or any(map(_holds_counts, get_args(annotation)))
    )


def _count(value: Any) -> Any:
    """The whole number that `100_000` or `1e5` spells. The schema judges the rest."""
    if not isinstance(value, str):
        return value
    # 5.000 is five in some countries and five thousand in others.
    if re.fullmatch(r"\d{1,3}([.,]\d{3})+", value):
        plain = re.sub(r"\D", "", value)
        raise ValueError(f"'{value}' is no plain whole number. For {int(plain):,}, write {plain}")
    if re.fullmatch(r"[-+]?\d[\d_]{0,40}(\.\d{0,40})?(e[-+]?\d\d?)?", value, re.IGNORECASE):
        number = Decimal(value)
        return int(number) if number == int(number) else value
    return value


class Unkeyed:
    """Marks a setting that cannot change a result, so that changing it reruns nothing.

    Use it as `retries: Annotated[int, Unkeyed] = 3`.
    """


class Part:
    """Those fields of a section that a step reads. Its job is given no others."""

    def __init__(self, section: BaseModel, names: Collection[str]) -> None:
        self.section, self.names = section, names


def only(section: Settings, *names: str) -> Part:
    others = (other for name in names for other in section.goes_with.get(name, ()))
    return Part(section, [*names, *others])


def without(section: BaseModel, *names: str) -> Part:
    return Part(section, type(section).model_fields.keys() - names)


def keyed(value: Any) -> Any:
    """The part of a setting that goes into a key.

    A value is left out if it is the default of the setting's first release. So a new setting
    moves no key, and a changed default moves those of the studies that leave it unsaid.
    """
    if isinstance(value, BaseModel | Part):
        part = value if isinstance(value, Part) else without(value)
        first = first_defaults(type(part.section))
        found = {name: keyed(getattr(part.section, name)) for name in first if name in part.names}
        return {name: setting for name, setting in found.items() if setting != first[name]}
    if isinstance(value, dict):
        return {name: keyed(item) for name, item in value.items()}
    if isinstance(value, list | tuple):
        return [keyed(item) for item in value]
    return value


@cache
def first_defaults(section: type[BaseModel]) -> dict[str, Any]:
    """Of each keyed field. One that `make docs` has not yet recorded has its present default."""
    recorded = json.loads(FIRST_DEFAULTS.read_bytes()).get(section.__name__, {})
    return {
        name: recorded[name] if name in recorded else keyed(field.default)
        for name, field in section.model_fields.items()
        if Unkeyed not in field.metadata
    }


def in_full(value: Any) -> Any:
    """A setting as JSON values, with its defaults."""
    return to_jsonable_python(value, fallback=lambda p: p.section.model_dump(include={*p.names}))


def resolved(value: Any) -> Any:
    """Every setting that can change a result, defaults included: what a report may print."""
    if isinstance(value, BaseModel):
        fields = type(value).model_fields
        return {
            name: resolved(item)
            for name, item in value
            if Unkeyed not in fields[name].metadata or name == "seeds"
        }
    if isinstance(value, dict):
        return {name: resolved(item) for name, item in value.items()}
    if isinstance(value, list | tuple):
        return [resolved(item) for item in value]
    return value
