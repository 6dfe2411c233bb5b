"""Which files of a user's folder count. The Snakefile hashes these, so this imports little."""

import os
from pathlib import Path

from imaganation.errors import InputError

# Anything else is tried as an image, since extensions are often wrong or missing.
NOT_IMAGES = {".csv", ".tsv", ".txt", ".md", ".json", ".xlsx", ".db", ".ini", ".xmp", ".aae"}


def visible_files(folder: Path) -> list[Path]:
    """Every file below `folder`, sorted, less what operating systems and editors leave there."""
    found = []
    for parent, folders, files in os.walk(folder):
        folders[:] = [name for name in folders if name[0] != "." and name != "__MACOSX"]
        found += [Path(parent, name) for name in files if not name.startswith((".", "~$"))]
    return sorted(found)


def image_files(folder: Path) -> list[Path]:
    if not folder.is_dir():
        raise InputError(f"{folder}: no such folder.")
    return [file for file in visible_files(folder) if file.suffix.lower() not in NOT_IMAGES]
