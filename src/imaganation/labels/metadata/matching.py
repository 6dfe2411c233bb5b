"""Which image each row of the metadata describes."""

import os
import re
from collections import Counter
from collections.abc import Collection, Iterable, Iterator
from dataclasses import dataclass
from pathlib import Path

from imaganation.config.metadata import DEFAULTS, MetadataSettings
from imaganation.errors import InputError
from imaganation.labels.metadata.formats import FILE_COLUMNS
from imaganation.names import EXTENSIONS, SPLIT, Match, Names, parts_of
from imaganation.tables import BLANKS, TextTable, column_name, identifier

FILE_COLUMN = "`--file-column` (in a study, `images.file_column`)"
FOLDER_NAME = "`--folder-name {}` (in a study, `images.folder_name`)"
# Ages and scores are numbers too, so a number names a file only under a heading such as these.
NUMBERS_FILES = re.compile(r"id|number|no|nr|.*(image|img|file|photo|pic|face|frame).*")
ADIENCE = [
    f"{{user_id}}/{edition}_aligned_face.{{face_id}}.{{original_image}}"
    for edition in ("coarse_tilt", "landmark")
]
# FairFace's classifier names each face that it cut out: `detected_faces/<photograph>_face0.jpg`.
CHIPS, CHIP = "face_name_align", re.compile(r"(.*)_face\d+(\.\w+)?")
FIELD = re.compile(r"\{([^{}]+)\}")
SAMPLE = 2000


class NoMatch(InputError):
    """No row of a table names any of the images."""


@dataclass(frozen=True)
class Matched:
    """`pairs` holds a row's index and the id of an image that it describes, found `by` a column."""

    table: TextTable
    by: str
    pairs: list[tuple[int, str]]
    images: Collection[str]

    @property
    def unmatched(self) -> int:
        """The rows that name no image."""
        return len(self.table.rows) - len({row for row, id in self.pairs if id in self.images})

    def __str__(self) -> str:
        images = len({id for _, id in self.pairs if id in self.images})
        return (
            f"{self.table.path}: {images:,} of {len(self.images):,} images matched a row, "
            f"by '{self.by}'. {self.unmatched:,} rows name no image, and "
            f"{len(self.images) - images:,} images have no row."
        )


@dataclass(frozen=True)
class _Reading:
    """The rows' names as one column or template gives them, and what each may mean."""

    by: str
    names: list[str]
    matches: list[Match]

    @property
    def fitting(self) -> list[Match]:
        return [match for match in self.matches if match.ids and not match.elsewhere]

    @property
    def elsewhere(self) -> int | None:
        return next((at for at, match in enumerate(self.matches) if match.elsewhere), None)


def match_table(
    table: TextTable,
    origins: Iterable[tuple[str, str]],
    *,
    ids: Collection[str] = (),
    folder: Path | None = None,
    settings: MetadataSettings = DEFAULTS,
    renamed: bool | None = None,
) -> Matched:
    """`origins` holds each image's id and its URL, or its path in `folder`.

    They are not read if the table names images by their `ids`. If the folder may have been
    `renamed`, as an archive or a set has, a row may name any other that is no split.
    """
    if "id" in table.columns and not (table.first_of(FILE_COLUMNS) or settings.file_column):
        cells = [identifier(where, row["id"]).lower() for where, row in table.placed_rows()]
        if any(cell in ids for cell in cells):
            # Other ids may be of photographs that gave no crop, whose groups still count.
            return Matched(table, "id", [pair for pair in enumerate(cells) if pair[1]], ids)
    known = list(origins)
    images = {id for id, _ in known}
    if not table.rows:
        return Matched(table, table.first_of(FILE_COLUMNS) or "file", [], images)
    refusals = []
    renamed = bool(folder and folder.is_file()) if renamed is None else renamed
    for called in _folder_names(folder, settings) + [""] * renamed or [""]:
        names = Names(known, called, splits=not renamed)
        try:
            reading = _choose(table, names, settings.file_column, _lead(table, folder), called)
        except InputError as error:
            refusals.append(error)
        else:
            return Matched(table, reading.by, _pairs(table, reading, names), images)
    raise refusals[0]


def _folder_names(folder: Path | None, settings: MetadataSettings) -> list[str]:
    """Each in turn is tried: a link to a folder gives it a second name."""
    own = [] if folder is None else [folder.absolute(), folder.resolve()]
    if folder and folder.is_file():
        stem = re.sub(r"(\.tar)?\.\w+$", "", folder.name)
        splits = filter(SPLIT.fullmatch, re.findall(r"[^\W_]+", stem.casefold()))
        own = [own[0].with_name(name) for name in [stem, *splits]]
        own += [own[0].parent] * bool(SPLIT.fullmatch(own[0].parent.name.casefold()))
    names = [settings.folder_name, *(str(path) for path in own if ".." not in path.parts)]
    return list(dict.fromkeys(filter(None, names)))


def _lead(table: TextTable, folder: Path | None) -> str:
    """A table that lies among one split's pictures names those, as in a Hugging Face folder."""
    home, column = table.path.resolve().parent, table.first_of(FILE_COLUMNS)
    if not (folder and column) or table.path.is_dir():
        return ""
    cells = (row[column] for row in table.rows[:SAMPLE])
    if not any(os.path.isfile(home / cell) for cell in cells if not os.path.isabs(cell)):  # noqa: PTH113, PTH117
        return ""
    if home.is_relative_to(folder.resolve()):
        return f"{home.relative_to(folder.resolve()).as_posix()}/".removeprefix("./")
    return f"{home.name}/" if SPLIT.fullmatch(home.name.casefold()) else ""


def _choose(table: TextTable, names: Names, given: str | None, lead: str, folder: str) -> _Reading:
    def read(by: str, cells: list[str]) -> _Reading:
        return _Reading(by, cells, list(map(names.match, cells)))

    tried: list[_Reading] = []
    for by, cells in [(given, _filled(table, given))] if given else _usual_names(table, lead):
        tried.append(reading := read(by, cells))
        if reading.fitting:
            return reading
        # A column of bare names must not get round a column that says which split they are from.
        if any(SPLIT.fullmatch(part) for match in reading.matches for part in match.lead):
            break
    else:
        if not given:
            others = [read(*column) for column in _other_columns(table, names)]
            tried += others
            if others := [one for one in others if one.fitting]:
                return _only_one(table, others)
    raise _nothing_fits(table, tried, folder)


def _usual_names(table: TextTable, lead: str) -> Iterator[tuple[str, list[str]]]:
    """The names in columns and data sets that are known to hold them, the longest paths first."""
    if {"user_id", "face_id", "original_image"} <= set(table.columns):
        yield from ((template, _filled(table, template)) for template in ADIENCE)
    if CHIPS in table.columns:
        chips = [re.split(r"[/\\]", row[CHIPS])[-1] for row in table.rows]
        yield CHIPS, chips
        # Of several faces in a photograph, nothing says which is the one that we crop.
        photos = [CHIP.sub(r"\1\2", chip) for chip in chips]
        faces = Counter(photo for photo, _ in set(zip(photos, chips, strict=True)))
        yield CHIPS, [photo if faces[photo] == 1 else "" for photo in photos]
    columns = {name: _filled(table, name) for name in FILE_COLUMNS if name in table.columns}

    def rank(name: str) -> tuple[bool, bool]:
        first = next(filter(None, columns[name]), "")
        return _is_numeric([first]), "://" in first or len(parts_of(first)) < 2

    for name in sorted(columns, key=rank):
        if not (_is_numeric(columns[name]) and _holds_names(table)):
            yield name, [cell and lead + cell for cell in columns[name]]


def _holds_names(table: TextTable) -> bool:
    """If so, no number may stand in for a file whose name is not found."""
    return any(
        EXTENSIONS.search(cell.casefold()) or (name in FILE_COLUMNS and not _is_numeric([cell]))
        for row in table.rows[:SAMPLE]
        for name, cell in row.items()
        if "://" not in cell
    )


def _other_columns(table: TextTable, names: Names) -> list[tuple[str, list[str]]]:
    """The columns whose values name images, most of them another one in each row."""
    found: dict[bool, list[tuple[str, list[str]]]] = {False: [], True: []}
    for column in (name for name in table.columns if name not in (*FILE_COLUMNS, CHIPS)):
        cells = [row[column] for row in table.rows]
        numeric, distinct = _is_numeric(cells), set(cells)
        if numeric and (not NUMBERS_FILES.fullmatch(column) or _holds_names(table)):
            continue
        varied = 2 * len(distinct) > len(cells) or (not numeric and "." in max(cells))
        if varied and any(names.match(cell).ids for cell in distinct):
            found[numeric].append((column, _filled(table, column)))
    return found[False] or found[True]


def _only_one(table: TextTable, readings: list[_Reading]) -> _Reading:
    best = max(readings, key=lambda reading: len(reading.fitting))
    for other in readings:
        pairs = zip(best.matches, other.matches, strict=True)
        if any(ours.ids and theirs.ids and not ours.ids & theirs.ids for ours, theirs in pairs):
            raise InputError(
                f"{table.path}: the columns '{best.by}' and '{other.by}' name different images. "
                f"Choose one with {FILE_COLUMN}."
            )
    return best


def _pairs(table: TextTable, reading: _Reading, names: Names) -> list[tuple[int, str]]:
    found = {at: one for at, one in enumerate(reading.matches) if one.ids and not one.elsewhere}
    depths = {match.lead: names.depth(match.lead) for match in found.values()}
    # Beside rows whose path fits further, one that goes astray is another folder's.
    found = {
        at: match
        for at, match in found.items()
        if depths[match.lead] in (len(match.lead), max(depths.values()))
    }
    closest: dict[str, int] = {}
    for at, match in found.items():
        # Copies of one file have the ids `<id>`, `<id>-2` and so on.
        if len({id.partition("-")[0] for id in match.ids}) > 1:
            raise InputError(
                f"{_where(table, at)}: '{reading.names[at]}' could be any of {len(match.ids)} "
                f"images. Give more of its path or URL, or join columns with {FILE_COLUMN}, "
                "such as '{split}/{file}'."
            )
        for id in match.ids:
            first = found[closest.setdefault(id, at)]
            if match.distance < first.distance:
                closest[id] = at
            elif match.distance == first.distance and _differ(first.lead, match.lead):
                raise InputError(
                    f"{_where(table, at)}: '{reading.names[closest[id]]}' and "
                    f"'{reading.names[at]}' both fit one image. Say which folder the images "
                    f"are with {FOLDER_NAME.format('NAME')}."
                )
    return [
        (at, id)
        for at, match in found.items()
        for id in sorted(match.ids)
        if match.distance == found[closest[id]].distance
    ]


def _differ(first: tuple[str, ...], second: tuple[str, ...]) -> bool:
    return any(a != b for a, b in zip(reversed(first), reversed(second), strict=False))


def _nothing_fits(table: TextTable, tried: list[_Reading], folder: str) -> InputError:
    for reading in tried:
        if (at := reading.elsewhere) is not None:
            theirs = "/".join(reading.matches[at].lead)
            return NoMatch(
                f"{_where(table, at)}: '{reading.names[at]}' names another folder than that of the "
                f"images, {folder}, so its label is another picture's. Give these images' own "
                f"labels or, if their folder was renamed, pass {FOLDER_NAME.format(theirs)}."
            )
    fault = "no column named file, and no other column names an image"
    if tried:
        first = next(filter(None, tried[0].names), "")
        fault = f"no value of the column '{tried[0].by}' names an image. The first is '{first}'"
    return NoMatch(
        f"{table.path}: {fault}. Name the column, or a template such as '{{id}}_01.jpg', with "
        f"{FILE_COLUMN}. The columns are: {', '.join(table.columns)[:300]}."
    )


def _filled(table: TextTable, template: str) -> list[str]:
    """Each row's value of a column, or of a template of columns."""
    pieces = FIELD.split(template) if "{" in template else ["", template, ""]
    columns = pieces[1::2] = list(map(column_name, pieces[1::2]))
    if missing := [column for column in columns if column not in table.columns]:
        raise InputError(
            f"{table.path}: no column named {missing[0]}. It has: {', '.join(table.columns)[:300]}."
        )
    return [
        "".join(identifier(where, row[one]) if at % 2 else one for at, one in enumerate(pieces))
        for where, row in table.placed_rows()
    ]


def _is_numeric(cells: list[str]) -> bool:
    return all(
        re.fullmatch(r"[-\d.,]*", cell) or cell.casefold() in BLANKS for cell in cells[:SAMPLE]
    )


def _where(table: TextTable, at: int) -> str:
    return f"{table.path}, line {table.lines[at]}"
