"""How the user's tables name the images, and their answers."""

from pydantic import ConfigDict

from imaganation.config.base import Settings


class MetadataSettings(Settings):
    model_config = ConfigDict(coerce_numbers_to_str=True)

    file_column: str | None = None
    """The table's column that names the images, or a template such as `{split}/{id}.jpg`.
    Unset, it is found by its name and its values."""

    folder_name: str | None = None
    """What the table's paths call the images' folder, if not by its present name."""

    name_pattern: str | None = None
    """How the files' names hold the labels or the prompt, such as `{age}_{sex}_*`. For labels,
    `metadata` must then be the folder."""

    worksheet: str | None = None
    """Where the table is a workbook with several: the sheet to read."""


class LabelReading(MetadataSettings):
    map: dict[str, str] = {}
    """The answer that a value stands for, as `--map` gives it."""


DEFAULTS = MetadataSettings()
