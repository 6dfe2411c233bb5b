"""Which files of a user's folder count. The Snakefile hashes these, so this imports little."""

import os
import re
from collections.abc import Iterator
from pathlib import Path

from imaganation.errors import InputError

# Anything else is tried as an image, since extensions are often wrong or missing.
NOT_IMAGES = {
    *(".csv", ".tsv", ".txt", ".md", ".json", ".xlsx", ".parquet"),
    *(".db", ".ini", ".xmp", ".aae"),
}
# These are not read as images either. They stay in a folder's hash, which decides every crop's key.
TABLES = {".jsonl", ".xls", ".xlsm", ".ods"}
# What generators and data sets write of their pictures, in tables or in a file beside each.
NOTES = {".csv", ".tsv", ".json", ".jsonl", ".txt", ".caption", ".cls"}
# How Hugging Face `datasets` names the parts of a data set.
SHARD = re.compile(r".*-\d{5}-of-\d{5}.*\.parquet")
STAMP = b"imaganation"
# What Hugging Face's image folders and StyleGAN's data sets keep beside their pictures.
BESIDE = ("metadata.jsonl", "metadata.csv", "dataset.json")
LITTER = {"__MACOSX", "@eaDir", "Icon\r"}
# A prompt may start with a dot. No tool's own files are named like these.
DOTTED_PROMPT = re.compile(r"\.net([-_ ].*)?|\.[^\W_]+ [^.]+", re.IGNORECASE)


def is_hidden(name: str) -> bool:
    return name in LITTER or (name.startswith((".", "~$")) and not DOTTED_PROMPT.fullmatch(name))


def image_columns(path: Path) -> list[str]:
    """Those of a Parquet file that is not one of ours. Each is a struct of `bytes` and `path`."""
    import pyarrow as pa
    import pyarrow.parquet as pq

    try:
        schema = pq.read_schema(path)
    except (OSError, pa.ArrowInvalid):
        return []
    structs = [] if STAMP in (schema.metadata or {}) else [*schema]
    return [f.name for f in structs if pa.types.is_struct(f.type) and "bytes" in f.type.names]


def is_shard(file: Path) -> bool:
    """A Parquet file of pictures. One that is cut short is known by its name, and is an error."""
    return file.suffix.lower() == ".parquet" and bool(
        SHARD.fullmatch(file.name) or file.stem.isdecimal() or image_columns(file)
    )


def visible_files(folder: Path) -> list[Path]:
    """Every file below `folder`, sorted, less what operating systems and editors leave there."""
    return list(_walk(folder, set())) if folder.is_dir() else []


def image_files(folder: Path) -> list[Path]:
    return list(iter_image_files(folder))


def iter_image_files(folder: Path) -> Iterator[Path]:
    if not folder.is_dir():
        raise InputError(f"{folder}: no such folder.")
    return (
        file
        for file in _walk(folder, set())
        if (file.suffix.lower() not in NOT_IMAGES or is_shard(file))
        and not file.name.endswith(".private.html")
    )


def picture_files(folder: Path) -> Iterator[Path]:
    return (file for file in iter_image_files(folder) if file.suffix.lower() not in TABLES)


def note_files(folder: Path) -> list[Path]:
    return [file for file in visible_files(folder) if file.suffix.lower() in NOTES]


def picture_names(folder: Path) -> list[str]:
    return [name_in(folder, file) for file in picture_files(folder)]


def below(folder: Path, file: Path) -> str:
    """As `relative_to` gives it, in a tenth of the time."""
    return "/".join(file.parts[len(folder.parts) :])


def name_in(folder: Path, file: Path) -> str:
    return os.fsencode(below(folder, file)).decode(errors="replace")


def _walk(folder: Path, seen: set[str], real: str = "") -> Iterator[Path]:
    """Links to folders are followed, but no folder is read twice. `real` is its resolved path."""
    if (real := real or os.path.realpath(folder)) in seen:
        return
    seen.add(real)
    try:
        with os.scandir(folder) as listed:
            entries = sorted(listed, key=lambda entry: entry.name)
    except OSError as error:
        raise InputError(f"{folder}: {error.strerror}.") from None
    for entry in entries:
        if is_hidden(name := entry.name):
            continue
        if entry.is_symlink() and (folder / name).is_dir():
            yield from _walk(folder / name, seen)
        elif entry.is_dir(follow_symlinks=False):
            yield from _walk(folder / name, seen, f"{real}/{name}")
        else:
            yield folder / name
