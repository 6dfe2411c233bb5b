"""Where a forgotten photograph remains among the user's own files, which are never touched."""

from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

from imaganation.config.load import load_config
from imaganation.engine.origins import altered_files
from imaganation.engine.planner import PICTURES
from imaganation.engine.stored import Record
from imaganation.errors import InputError
from imaganation.forgetting.likeness import Forgotten

# The kinds of supplied file that may describe a photograph among others.
TABLES = ("metadata", "attributes", "identities", "skin.file", "labels")


def supplied(records: dict[Path, Record], *kinds: str) -> set[Path]:
    files = (record["step"]["supplied"] for record in records.values())
    return {Path(path) for one in files for kind in kinds for path in one.get(kind, {})}


def tables(records: dict[Path, Record]) -> list[Path]:
    return sorted(filter(Path.is_file, supplied(records, *TABLES)))


def holders(records: dict[Path, Record], forgotten: Forgotten) -> Iterator[tuple[Path, str]]:
    """Each file that is the photograph, or holds it among others, and then its name there."""
    sources = supplied(records, *PICTURES)
    # An earlier `forget` may have removed every record that names them.
    with suppress(InputError):
        sources |= set(load_config().personal_paths)
    for source in sorted(filter(Path.exists, sources)):
        for name in forgotten.names_in(source):
            yield (source / name, "") if (source / name).is_file() else (source, name)
    for folder, record in records.items():
        for file, id in altered_files(folder, record).items():
            if forgotten.exclusions.has_id(id) and file.exists():
                yield file, ""
