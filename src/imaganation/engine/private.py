"""Keep a study's personal data from other users, and a spare copy of each private table.

When `dvc checkout` or `dvc pull` cannot find one file of a folder, it removes the whole folder,
ignored files included. DVC can bring back all the rest, but it never held these.
"""

from pathlib import Path

from imaganation.engine.layout import CACHE, LOGS, RESULTS, STATE, VOTES
from imaganation.files import owner_only, restrict, write_bytes
from imaganation.folders import visible_files

PRIVATE = Path("private")
SUFFIX = ".private.parquet"
DVC_CACHE = Path(".dvc", "cache")


def keep_to_owner() -> None:
    """Close the folders that hold faces, names or votes. DVC sets the modes of what is in them."""
    if DVC_CACHE.parent.is_dir():
        DVC_CACHE.mkdir(exist_ok=True)
    restrict(RESULTS, VOTES, CACHE, PRIVATE, STATE, DVC_CACHE, *LOGS)


def spare_of(table: Path) -> Path:
    return PRIVATE / table.relative_to(RESULTS)


def private_tables(folder: Path) -> list[Path]:
    """The tables that say where the images of a step's sets came from."""
    return [table for table in sorted(folder.glob(f"*{SUFFIX}")) if set_of(table).exists()]


def keep_private_tables(folder: Path) -> None:
    for table in private_tables(folder):
        write_bytes(spare_of(table), table.read_bytes())


@owner_only()
def restore_private_tables() -> None:
    """Put each spare table back beside its set, where that lacks one."""
    for spare in visible_files(PRIVATE):
        table = RESULTS / spare.relative_to(PRIVATE)
        if table.name.endswith(SUFFIX) and set_of(table).exists() and not table.exists():
            write_bytes(table, spare.read_bytes())


def set_of(table: Path) -> Path:
    return table.with_name(table.name.replace(SUFFIX, ".parquet"))
