"""The options that say how to read a user's tables, and which table each is meant for."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Self, TypedDict, Unpack

from imaganation.config.metadata import DEFAULTS, LabelReading, MetadataSettings
from imaganation.errors import InputError
from imaganation.labels.metadata.formats import read_by_file
from imaganation.labels.metadata.matching import FIELD
from imaganation.tables import column_name
from imaganation.votes import CANT_TELL
from imaganation.workbooks import is_workbook, read_workbook


class Reading(TypedDict, total=False):
    """As the options of the same names. `map` gives the answer that a value stands for."""

    file_column: str | None
    label_column: str | None
    folder_name: str | None
    name_pattern: str | None
    worksheet: str | None
    map: Mapping[str, str]
    unsure: str | Sequence[str] | None


@dataclass(frozen=True)
class Choices:
    settings: MetadataSettings = DEFAULTS
    mapping: Mapping[str, str] = field(default_factory=dict)
    label_column: str | None = None

    @classmethod
    def of(cls, **options: Unpack[Reading]) -> Self:
        if unknown := options.keys() - Reading.__annotations__:
            raise TypeError(f"unexpected keyword argument '{min(unknown)}'")
        mapping = {str(value): str(answer) for value, answer in options.pop("map", {}).items()}
        mapping |= dict.fromkeys(one_or_more(options.pop("unsure", None) or ()), CANT_TELL)
        label_column = options.pop("label_column", None)
        return cls(MetadataSettings.model_validate(options), mapping, label_column)

    def config(self, images: Path) -> dict[str, str]:
        """For `images:`. A study follows a link to the folder, so it is told the link's name."""
        linked = {"folder_name": images.name} if images.is_symlink() and images.is_dir() else {}
        return linked | self.settings.model_dump(exclude_defaults=True)

    def for_tables(self, **tables: Path | None) -> dict[str, MetadataSettings]:
        """A column or a sheet is meant for each table that has it, or else for the first."""
        given = {name: path for name, path in tables.items() if path}
        own = {name: self.settings.model_dump() for name in tables}
        for option, has in ("worksheet", _has_sheet), ("file_column", _has_column):
            if not (value := getattr(self.settings, option)):
                continue
            if not given:
                raise InputError(
                    f"--{option.replace('_', '-')} says how to read a table: give one."
                )
            fitting = [
                n for n, path in given.items() if len(given) > 1 and has(path, value, own[n])
            ]
            for name in tables.keys() - {*(fitting or [*given][:1])}:
                own[name][option] = None
        return {name: MetadataSettings(**values) for name, values in own.items()}

    def reading(self, settings: MetadataSettings) -> LabelReading:
        return LabelReading(
            **settings.model_dump() | {"name_pattern": None}, map=dict(self.mapping)
        )


NO_CHOICES = Choices()


def one_or_more(words: str | Sequence[str]) -> list[str]:
    return [words] if isinstance(words, str) else list(map(str, words))


def _has_sheet(path: Path, name: str, settings: Mapping[str, str]) -> bool:
    is_book = path.is_file() and path.suffix.lower() != ".zip" and is_workbook(path)
    return is_book and name in read_workbook(path)


def _has_column(path: Path, template: str, settings: Mapping[str, str]) -> bool:
    try:
        columns = read_by_file(path, (), MetadataSettings(**settings)).columns
    except InputError:
        return False
    return {*map(column_name, FIELD.findall(template) or [template])} <= {*columns}
