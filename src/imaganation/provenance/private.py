"""A spare copy of each private table, outside `results/`.

When `dvc checkout` or `dvc pull` cannot find one file of a folder, it removes the whole folder,
ignored files included. DVC can bring back all the rest, but it never held these.
"""

from pathlib import Path

from imaganation.files import write_bytes
from imaganation.folders import visible_files
from imaganation.study.layout import RESULTS

PRIVATE = Path("private")
SUFFIX = ".private.parquet"


def spare_of(table: Path) -> Path:
    return PRIVATE / table.relative_to(RESULTS)


def keep_private_tables(folder: Path) -> None:
    for table in folder.glob(f"*{SUFFIX}"):
        if _set_of(table).exists():
            write_bytes(spare_of(table), table.read_bytes())


def restore_private_tables(below: Path = RESULTS) -> None:
    """Put each spare table back beside its set, where that lacks one."""
    for spare in visible_files(spare_of(below)):
        table = RESULTS / spare.relative_to(PRIVATE)
        if table.name.endswith(SUFFIX) and _set_of(table).exists() and not table.exists():
            write_bytes(table, spare.read_bytes())


def _set_of(table: Path) -> Path:
    return table.with_name(table.name.replace(SUFFIX, ".parquet"))
