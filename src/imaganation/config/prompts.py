"""An audit of text-to-image models."""

from pathlib import Path
from typing import Annotated, Literal

from pydantic import Field

from imaganation.config.base import Settings, Unkeyed
from imaganation.config.metadata import MetadataSettings

# The reference that ships with the package, by its name and as a report cites it.
BLS, BLS_TABLE = "bls", Path(__file__).parent.parent / "prompts" / "bls.csv"
BLS_SOURCE = (
    "each occupation's workers in the United States (Bureau of Labor Statistics, Current "
    "Population Survey: table 11 of 2023 for gender, and table 11b of 2025 for age)"
)
EQUAL = "equal shares"
Named = Annotated[str, Field(min_length=1)]
Folders = Named | Annotated[list[Named], Field(min_length=1)]


class PromptReading(MetadataSettings):
    prompt_from: Named | None = None
    """The column that holds each picture's prompt, or `embedded`, `folder` or `name`. If this is
    not set, the first of these that the pictures have is used."""


class ShareReading(Settings):
    reference_columns: list[Named] = []
    """Which part of the reference table to use, if that is ambiguous. Each entry is a column's
    heading or one word of it, `ANSWER=COLUMN` to name the column for one answer, or `COLUMN=VALUE`
    to keep only some rows."""

    reference_unit: Literal["percent", "fraction", "count", "amount"] | None = None
    """The unit of the numbers in the reference table, if that is ambiguous. An `amount` is in a
    unit such as thousands of people, and gives exact shares."""

    reference_worksheet: Named | None = None
    """The sheet to read, if the reference is a workbook with several sheets."""


class PromptSettings(PromptReading, ShareReading):
    models: Annotated[dict[Named, Folders], Unkeyed] = Field(min_length=1, max_length=100)
    """For each model, a folder or archive of its pictures, or one per seed."""

    table: Annotated[Named | None, Unkeyed] = None
    """A table of `file`, `prompt` and perhaps `subject`. Without it, each prompt is taken from
    where the generator wrote it."""

    reference: Annotated[Named | None, Unkeyed] = None
    """A table of each prompt's shares, `bls` for the shipped US labour statistics, or a folder of
    real photographs with a subfolder for each prompt. Without one, each prompt is compared with
    equal shares."""

    controls: dict[Named, Named] = {}
    """Prompts whose pictures all have one answer, with that answer. They get no verdict, and show
    how often the labeller errs. Where two questions share the answer, write `QUESTION=ANSWER`."""

    @property
    def reference_file(self) -> str | None:
        return str(BLS_TABLE) if self.reference == BLS else self.reference

    @property
    def seeds(self) -> dict[str, list[str]]:
        return {name: [own] if isinstance(own, str) else own for name, own in self.models.items()}


def reference_name(is_bls: bool, is_table: bool, is_real: bool) -> str:
    """What a report says that the pictures are compared with."""
    if is_bls or is_real:
        return BLS_SOURCE if is_bls else "real photographs that were labelled alike"
    return "the table of shares that the authors gave" if is_table else EQUAL
