"""What a folder or archive says of its own pictures: in tables, beside them, or in their paths."""

import re
from collections import defaultdict
from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from contextlib import suppress
from pathlib import Path, PurePosixPath

from imaganation.config.metadata import DEFAULTS, MetadataSettings
from imaganation.errors import InputError
from imaganation.folders import BESIDE, picture_names
from imaganation.imageset import Entry, read_images
from imaganation.imageset.packed import is_archive
from imaganation.imageset.sources import read_notes, shards_in
from imaganation.labels.metadata.formats import (
    FILE_COLUMNS,
    from_records,
    name_pattern,
    read_by_file,
)
from imaganation.labels.metadata.matching import NoMatch, match_table
from imaganation.labels.metadata.nested import Record, flat, json_values
from imaganation.names import EXTENSIONS, SPLIT
from imaganation.tables import TextTable, column_name, read_text
from imaganation.workbooks import cell_text

UTKFACE = re.compile(r"(?:.*/)?(?P<age>\d{1,3})_(?P<gender>[01])_(?P<race>[0-4])_\d{14,}\..*")
UTKFACE_CODES = {
    "gender": ["male", "female"],
    "race": ["White", "Black", "Asian", "Indian", "Others"],
}
# Such a file, with one record or one line, speaks for every picture below its folder.
FOR_A_FOLDER = re.compile(r"(meta(data)?|prompt|config|args|info)\.jsonl?|prompt\.txt")


def metadata_in(path: Path) -> Path:
    """The table that a folder keeps beside its pictures, if it has one; else `path` itself."""
    return next((path / name for name in BESIDE if (path / name).is_file()), path)


def read_metadata(
    path: Path, columns: Sequence[str] = (), settings: MetadataSettings = DEFAULTS
) -> TextTable:
    """A table that has `columns`. A lone label that has no name takes the one that is asked for."""
    label = columns[0] if len(set(map(column_name, columns))) == 1 else "label"
    if shards_in(path) if path.is_dir() else is_archive(path):
        table = _of_archives(path, label, settings.name_pattern)
    elif path.is_dir():
        table = _from_paths(path, picture_names(path), label, settings.name_pattern)
    else:
        table = read_by_file(path, columns, settings, label=label)
    for name in columns:
        if column_name(name) not in table.columns:
            has = ", ".join(table.headings.values())[:600]
            raise InputError(f"{path}: no column named {name}. It has: {has}.")
    return table


def described(
    source: Path, label: str, embedded: Callable[[Entry], Record] = lambda entry: {}
) -> list[tuple[str, str, Record]]:
    """Each picture's id, origin and fields. A table overrules a file beside the picture, which
    overrules the picture's own."""
    pictures = []
    for entry in read_images(source):
        own = {column_name(k): cell_text(v) for k, v in entry.meta.items() if type(v) is not bytes}
        pictures.append((entry.id, entry.origin or entry.id, own | embedded(entry)))
    by_stem, below = defaultdict(list), defaultdict(list)
    for picture in pictures:
        for stem in {picture[1], EXTENSIONS.sub("", picture[1].casefold())}:
            by_stem[stem.casefold()].append(picture)
        for folder in PurePosixPath(picture[1]).parents:
            below[str(folder)].append(picture)
    tables: dict[str, list[Record]] = defaultdict(list)
    beside: dict[str, Record] = defaultdict(dict)
    # The deeper folder's comes later, and so overrules.
    for name, data in sorted(read_notes(source), key=lambda note: note[0].count("/")):
        note, path = PurePosixPath(name), source / name
        if named := by_stem.get(str(note.with_suffix("")).casefold()):
            fields = _fields(path, data, label)
            for id, _, _ in named:
                beside[id] |= fields
        elif inside := below.get(str(note.parent)):
            rows = list(_rows(path, data, label, note.parent, inside))
            for id, row in rows:
                tables[id].append(row)
            fields = {} if rows or not FOR_A_FOLDER.fullmatch(note.name) else _fields(path, data)
            for _, _, own in inside if fields else ():
                own |= fields
    return [(id, origin, own | beside[id] | _agreed(tables[id])) for id, origin, own in pictures]


def _fields(path: Path, data: bytes, label: str = "label") -> Record:
    text = read_text(path, data).strip() if data else ""
    if path.suffix.lower() not in (".json", ".jsonl"):
        name = "prompt" if path.stem == "prompt" else "caption"
        return {label if path.suffix.lower() == ".cls" else name: text} if text else {}
    records = [flat(value) for _, value in json_values(path, text)] or [{}]
    shared = {k: v for k, v in records[0].items() if all(one.get(k) == v for one in records)}
    return {column_name(name): cell for name, cell in shared.items() if name and cell}


def _rows(
    path: Path,
    data: bytes,
    label: str,
    folder: PurePosixPath,
    pictures: Collection[tuple[str, str, Record]],
) -> Iterator[tuple[str, Record]]:
    """Those of a table that names pictures. Any other file is passed over."""
    origins = [(id, str(PurePosixPath(name).relative_to(folder))) for id, name, _ in pictures]
    # Only a table under a name that is kept for the purpose must be sound.
    with suppress(NoMatch if path.stem == "metadata" else InputError):
        table = read_by_file(path, label=label, data=data)
        yield from ((id, table.rows[at]) for at, id in match_table(table, origins).pairs)


def _agreed(rows: Sequence[Record]) -> Record:
    """Of a picture's rows in all tables, the filled fields on which they agree."""
    values: dict[str, set[str]] = defaultdict(set)
    for name, cell in (item for row in rows for item in row.items()):
        values[name] |= {cell} - {""}
    return {name: cells.pop() for name, cells in values.items() if len(cells) == 1}


def _of_archives(path: Path, label: str, pattern: str | None) -> TextTable:
    """Numbered folders are no classes where a table speaks, as in StyleGAN's archives."""
    rows = [
        {name: cell for name, cell in fields.items() if name not in FILE_COLUMNS} | {"file": origin}
        for _, origin, fields in described(path, label)
    ]
    if pattern or all(len(row) == 1 for row in rows):
        return _from_paths(path, [row["file"] for row in rows], label, pattern)
    return from_records(path, enumerate(rows, 1))


def _from_paths(source: Path, names: list[str], label: str, pattern: str | None) -> TextTable:
    """A row for each picture that has a class's folder, or whose name holds its labels."""
    records: list[Mapping[str, str]] = []
    if pattern:
        found = filter(None, map(name_pattern(pattern).fullmatch, names))
        records = [one.groupdict() | {"file": one[0]} for one in found]
    elif 2 * len(dated := list(filter(None, map(UTKFACE.fullmatch, names)))) > len(names):
        for one in dated:
            words = {name: codes[int(one[name])] for name, codes in UTKFACE_CODES.items()}
            records.append({"file": one[0], "age": one["age"]} | words)
    else:
        # Folders that all pictures share, and those of splits, are no classes.
        paths = {
            name: [f for f in name.split("/")[:-1] if not SPLIT.fullmatch(f.casefold())]
            for name in names
        }
        while len({tuple(folders[:1]) for folders in paths.values()}) == 1 and all(paths.values()):
            paths = {name: folders[1:] for name, folders in paths.items()}
        records = [{"file": name, label: folders[0]} for name, folders in paths.items() if folders]
    if not records:
        fault = f"no file's name fits '{pattern}'" if pattern else "it has no folder for each class"
        raise InputError(
            f"{source}: {fault}. The first is '{names[0] if names else ''}'. Give a table as "
            "`--metadata`, or say where the names hold the labels with `--name-pattern` (in a "
            "study, `images.name_pattern`), such as '{age}_{sex}_*'."
        )
    return from_records(source, enumerate(records, 1))
