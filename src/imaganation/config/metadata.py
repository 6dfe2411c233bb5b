"""How the user's tables name the images, and their answers."""

from pydantic import ConfigDict

from imaganation.config.base import Settings


class MetadataSettings(Settings):
    model_config = ConfigDict(coerce_numbers_to_str=True)

    file_column: str | None = None
    """The table's column that names the images, or a template such as `{split}/{id}.jpg`. If this
    is not set, the column is recognised by its heading and its values."""

    folder_name: str | None = None
    """The name that the images' folder has in the table's paths, if the folder has been renamed
    since."""

    name_pattern: str | None = None
    """A pattern for reading labels or prompts from file names, such as `{age}_{sex}_*`. For labels,
    `metadata` must then be the folder."""

    worksheet: str | None = None
    """The sheet to read, if the table is a workbook with several sheets."""


class LabelReading(MetadataSettings):
    map: dict[str, str] = {}
    """For each value in the table, the answer that it stands for. This is the same as `--map`."""


DEFAULTS = MetadataSettings()
