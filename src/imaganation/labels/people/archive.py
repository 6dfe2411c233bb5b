"""The designs and pictures that raters were given, kept beside their votes.

Results can be deleted and generators retrained; the archive still says what each vote was about.
"""

from collections.abc import Collection, Iterable
from dataclasses import replace
from pathlib import Path

from imaganation.errors import InputError
from imaganation.exclusions import Exclusions
from imaganation.files import digest, owner_only, restrict, write_json, write_text
from imaganation.imageset import (
    Entry,
    decode,
    pixel_hash,
    read_images,
    read_index,
    read_info,
    write_set,
)
from imaganation.labels.people.design import PICTURES, Design, read_design, read_pictures
from imaganation.labels.people.folder import (
    ARCHIVE,
    FORGOTTEN,
    MADE_BY,
    NO_FACES,
    STAND_IN,
    is_picture,
    vote_files,
)


@owner_only()
def archive_design(rating: Path, votes: Path, made_by: Collection[str] = ()) -> Design:
    """Copy the design in `rating` into the archive, unless it is there, and return it.

    `made_by` has the keys of the steps that made it, so that a study can tell its own design.
    """
    design = read_design(rating)
    if not design.batches:
        raise InputError(f"{rating}: the design has no batches. See `people.design` in the config.")
    name = digest(design.model_dump())[:16]
    pictures = votes / ARCHIVE / f"{name}.design.parquet"
    if not pictures.exists():
        if set(read_index(rating / PICTURES)["id"]) != design.images:
            raise InputError(f"{rating}: its two files do not match. Run `imaganation run` again.")
        shown = read_pictures(rating) if keeps_faces(votes) else _blank(read_pictures(rating))
        _write_without(pictures, shown, read_forgotten(votes), design.drawn)
    if not pictures.with_suffix(".json").exists():
        write_json(pictures.with_suffix(".json"), design.model_dump() | {MADE_BY: sorted(made_by)})
    restrict(votes)
    return design


def archived_designs(votes: Path) -> list[tuple[Design, Path]]:
    """Each archived design, with the set that holds its pictures."""
    return [
        (read_design(file), file.with_suffix(".parquet"))
        for file in sorted((votes / ARCHIVE).glob("*.design.json"))
    ]


def read_forgotten(votes: Path) -> frozenset[str]:
    file = votes / ARCHIVE / FORGOTTEN
    return frozenset(file.read_text().split() if file.exists() else [])


def excluded_pictures(votes: Path, exclusions: Exclusions) -> set[str]:
    """The pixel hashes of the archived crops of excluded photographs."""
    return {
        image
        for index in map(read_index, votes.rglob("*.design.parquet"))
        for image, parent in zip(index["id"], index["parent_id"].fillna(""), strict=True)
        if exclusions.has_id(parent)
    }


def forget_images(
    votes: Path, images: Collection[str] = (), exclusions: Exclusions | None = None
) -> int:
    """Remove from `votes` these pictures and all earlier forgotten ones, and count the copies.

    Their votes stay. The hashes are recorded first, so that a running page stops showing them and
    no later archive or export holds them, even if the design still does.
    """
    before = read_forgotten(votes)
    forgotten = before | set(images) | excluded_pictures(votes, exclusions or Exclusions())
    if not forgotten:
        return 0
    if forgotten != before:
        write_text(votes / ARCHIVE / FORGOTTEN, "".join(f"{one}\n" for one in sorted(forgotten)))
    removed = 0
    for pictures in sorted(votes.rglob("*.design.parquet")):
        if found := len(forgotten.intersection(read_index(pictures)["id"])):
            drawn = read_info(pictures)["drawn"]
            _write_without(pictures, read_images(pictures), forgotten, drawn)
            removed += found
    for file in _pictures(votes):
        if picture_hash(file) in forgotten:
            _stand_in(file)
            removed += 1
    return removed


def keeps_faces(votes: Path) -> bool:
    return not (votes / ARCHIVE / NO_FACES).exists()


def drop_faces(votes: Path) -> None:
    """From now on, `votes` keeps of each picture only its hash, and the id of its file."""
    for pictures in sorted(votes.rglob("*.design.parquet")):
        _write_without(pictures, _blank(read_images(pictures)), (), read_info(pictures)["drawn"])
    for file in _pictures(votes):
        _stand_in(file)
    write_text(votes / ARCHIVE / NO_FACES, "")


def _pictures(votes: Path) -> list[Path]:
    return [file for file in vote_files(votes) if is_picture(file) and file.suffix != STAND_IN]


def _stand_in(picture: Path) -> None:
    write_text(picture.with_name(picture.name + STAND_IN), picture_hash(picture))
    picture.unlink()


def _blank(entries: Iterable[Entry]) -> Iterable[Entry]:
    return (replace(entry, data=b"") for entry in entries)


def picture_hash(file: Path) -> str:
    if file.suffix == STAND_IN:
        return file.read_text().strip()
    try:
        return pixel_hash(decode(file.read_bytes()))
    except InputError as error:
        raise InputError(f"{file}: {error}.") from None


def _write_without(
    path: Path, entries: Iterable[Entry], forgotten: Collection[str], drawn: bool
) -> None:
    with write_set(path, info={"drawn": drawn}) as pictures:
        for entry in entries:
            if entry.id not in forgotten:
                pictures.add(entry)
