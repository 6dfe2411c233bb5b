"""What every section of the config shares."""

from typing import Annotated, Any

from pydantic import BaseModel, ConfigDict, Field, model_validator

# Names become folders, so they are kept to what every file system and shell takes as it is.
Name = Annotated[str, Field(pattern=r"^[A-Za-z0-9][A-Za-z0-9_-]*$", max_length=64)]


class Section(BaseModel):
    """A group of settings. The docstring under each field is its entry in the config reference."""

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


class Unkeyed:
    """Marks a setting that cannot change a result, so that changing it reruns nothing.

    Use it as `retries: Annotated[int, Unkeyed] = 3`.
    """


def keyed(value: Any) -> Any:
    """The part of a setting that goes into a key.

    Defaults are left out, so that a setting added in a later release changes no one's keys.
    """
    if isinstance(value, BaseModel):
        kept = {}
        for name, field in type(value).model_fields.items():
            setting = keyed(getattr(value, name))
            default = keyed(field.get_default(call_default_factory=True))
            if Unkeyed not in field.metadata and setting != default:
                kept[name] = setting
        return kept
    if isinstance(value, dict):
        return {name: keyed(item) for name, item in value.items()}
    if isinstance(value, list | tuple):
        return [keyed(item) for item in value]
    return value


def resolved(value: Any) -> Any:
    """Every setting that can change a result, defaults included: what a report may print."""
    if isinstance(value, BaseModel):
        fields = type(value).model_fields
        return {
            name: resolved(item) for name, item in value if Unkeyed not in fields[name].metadata
        }
    if isinstance(value, dict):
        return {name: resolved(item) for name, item in value.items()}
    if isinstance(value, list | tuple):
        return [resolved(item) for item in value]
    return value
