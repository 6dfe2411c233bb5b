"""A vote names the pixels that were shown, and follows that face when it is cropped otherwise."""

import re
from collections.abc import Collection, Iterable, Mapping, Sequence
from pathlib import Path

from imaganation.faces.copies import copies_among
from imaganation.imageset import read_images, read_index
from imaganation.imageset.twins import twins
from imaganation.labels.people.ballots import Ballot

# Copies of one file in a folder have the ids `<id>`, `<id>-2` and so on.
COPY = re.compile(r"^([0-9a-f]{16})-\d+")
OF_TILES = "-of"


def sources(images: Path) -> dict[str, str]:
    """By pixel hash, the file that each picture was cut from. A trained GAN's samples have none.

    A tile's source ends with the number of tiles on its sheet, since a sheet that is split
    otherwise has other faces. A design has only some tiles, so it stores their sources whole.
    """
    index = read_index(images).dropna(subset="parent_id")
    files = [COPY.sub(r"\1", parent) for parent in index["parent_id"]]
    if not index["id"].equals(index["sha256"]):
        tiles = [file.partition("-t") for file in files]
        last = {sheet: number for sheet, _, number in tiles if number}
        files = [f"{s}{t}{n}{OF_TILES}{last[s]}" if n else s for s, t, n in tiles]
    return dict(zip(index["sha256"], files, strict=True))


def by_source(earlier: Iterable[Path], sets: Sequence[Path]) -> dict[str, str]:
    """For the pixel hashes that only `earlier` sets hold, those of the same files in `sets`."""
    present = [sources(path) for path in sets]
    held = set().union(*present)
    now = {source: image for one in reversed(present) for image, source in one.items()}
    # An early design does not say how many tiles a sheet had.
    now |= {source.partition(OF_TILES)[0]: image for source, image in now.items()}
    return {
        image: now[source]
        for path in earlier
        for image, source in sources(path).items()
        if image not in held and source in now
    }


def same_faces(
    images: Collection[str], earlier: Sequence[Path], sets: Sequence[Path]
) -> dict[str, str]:
    """For those of `images` that no set holds, the pixel hash of the same face in `sets`.

    That is another crop of the same file, a sample as another processor rounds it, or a crop of
    the same photograph after it was saved again in another size or format.
    """
    loose = set(images).difference(*(read_index(path)["sha256"] for path in sets))
    if not loose:
        return {}
    found = {old: new for old, new in by_source(earlier, sets).items() if old in loose}
    found |= twins(loose - found.keys(), earlier, sets)
    crops = {
        str(entry.sha256): entry.image()
        for path in earlier
        if (wanted := loose.intersection(sources(path)) - found.keys())
        for entry in read_images(path)
        if entry.sha256 in wanted and entry.data
    }
    entries = (entry for path in sets for entry in read_images(path) if entry.parent_id)
    copies = {old: str(entry.sha256) for old, entry in copies_among(crops, entries)}
    return copies | found


def moved(ballots: Iterable[Ballot], now: Mapping[str, str]) -> list[Ballot]:
    return [one._replace(image=now[one.image]) if one.image in now else one for one in ballots]
