"""From what the user typed to the ids and addresses of a photograph and of its copies."""

import re
import tempfile
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path

import pandas as pd

from imaganation.config.faces import FaceSettings
from imaganation.engine.aliases import unaliased
from imaganation.engine.declare import Trait
from imaganation.engine.layout import RESULTS
from imaganation.engine.origins import ID_LENGTH, altered_files, origins_in
from imaganation.engine.private import PRIVATE
from imaganation.engine.recompute import SCRATCH
from imaganation.engine.stored import (
    OUTCOMES,
    PRIVATE_TABLE,
    SET,
    files_of_kind,
    intact_records,
    lies_in,
    step_folders,
)
from imaganation.errors import InputError
from imaganation.exclusions import Exclusions, address_hash
from imaganation.faces import gather, read_outcomes
from imaganation.faces.copies import copies_among
from imaganation.files import file_sha256
from imaganation.imageset import decode, pixel_hash, read_images, read_index
from imaganation.steps.sets import REAL, even_out
from imaganation.study.audit_store import all_studies

PHOTOGRAPH = re.compile(f"[0-9a-f]{{{ID_LENGTH}}}")


@dataclass
class Wanted:
    ids: set[str] = field(default_factory=set)
    copies: set[str] = field(default_factory=set)
    """Those of `ids` that were not named: the same photograph, or one from the same address."""
    addresses: set[str] = field(default_factory=set)
    """Addresses that belong to these photographs alone."""
    names: set[str] = field(default_factory=set)
    """Their names in the user's folders."""

    def added_to(self, before: Exclusions) -> Exclusions:
        hashes = set(map(address_hash, self.addresses))
        return Exclusions(before.ids | self.ids, before.addresses | hashes)


def find(targets: Sequence[str], unseen: bool = False, start: Path = Path()) -> Wanted:
    """With `unseen`, an address that no crawl holds is kept out of later ones, and is no error."""
    wanted, sources, before = Wanted(), _sources(), Exclusions.read()
    known = pd.concat([_photographs(), sources[["id"]]], ignore_index=True)
    for target in (target.strip() for target in targets):
        id = unaliased(target.lower(), {*known["id"], *known["sha256"].dropna()})
        ids = _by_id(id, known, before) or _by_file(target, start, known, before)
        matches = sources.head(0) if ids else _by_source(target, sources)
        ids |= set(matches["id"])
        is_url = target.lower().startswith(("http://", "https://"))
        if not ids and not (is_url and (unseen or before.has_url(target))):
            raise InputError(_not_found(target, is_url))
        wanted.ids |= ids
        if is_url and matches["own"].all():
            wanted.addresses.add(target)
    named, own = set(wanted.ids), sources[sources["own"]]
    theirs = own.loc[own["id"].isin(named), ["text", "place"]]
    wanted.ids |= set(own.merge(theirs)["id"])
    wanted.ids |= _copies(wanted.ids & set(known["id"])) | _copies_in_an_audit(wanted.ids)
    wanted.copies = wanted.ids - named
    for text in own["text"][own["id"].isin(wanted.ids)]:
        (wanted.addresses if "://" in text else wanted.names).add(text)
    return wanted


def _sources() -> pd.DataFrame:
    """A row for each `id` and each address or name of it.

    That `text` is `alone` if no other photograph has it, and its `own` if none ever should. Two
    folders may use one name for two people, so a name holds only in its `place`.
    """
    kinds = {"id": "str", "text": "str", "place": "str", "alone": bool, "own": bool}
    parts = [pd.DataFrame(columns=list(kinds))]
    for root in RESULTS, PRIVATE:
        for folder in step_folders(root):
            if (table := origins_in(folder)) is None:
                continue
            table = table.drop(columns="fetched_at", errors="ignore")
            rows = table.melt("id", value_name="text").query("text != ''")
            # A list of one person is still a list, and excluding it would hide those who join.
            lists = set(table["page"]) - set(table.get("profile", []))
            alone = rows.groupby("text")["id"].transform("nunique") == 1
            crawled = lies_in(folder, Trait.IRREPLACEABLE, root)
            place = "" if crawled else str(folder.parent.relative_to(root))
            own = alone & ~rows["text"].isin(lists)
            parts.append(rows[["id", "text"]].assign(place=place, alone=alone, own=own))
    return pd.concat(parts, ignore_index=True).astype(kinds).drop_duplicates()


def _photographs() -> pd.DataFrame:
    """The `id` of every photograph that the study has read, with each pixel hash made from it."""
    parts = [pd.DataFrame({"id": [], "sha256": []})]
    for folder in step_folders():
        parts += [read_index(path)[["id", "sha256"]] for path in files_of_kind(folder, SET)]
        parts += [read_outcomes(path)[["id"]] for path in files_of_kind(folder, OUTCOMES)]
    found = pd.concat(parts).astype("str")
    # Samples are numbered, and a rating design names its images by their pixel hashes.
    found["id"] = found["id"].str.replace(r"-.*", "", regex=True)
    return found[found["id"].str.fullmatch(PHOTOGRAPH.pattern)].drop_duplicates()


def _by_id(target: str, known: pd.DataFrame, before: Exclusions) -> set[str]:
    match = re.fullmatch(rf"([0-9a-f]{{{ID_LENGTH},}})(-(\d+|before|after|seed-\d+))*", target)
    if not match or match[1] in before.ids:
        return {match[1]} if match else set()
    # `trace` shows only the start of a pixel hash.
    pixels = known["sha256"].str.startswith(match[1], na=False)
    return set(known["id"][(known["id"] == match[1]) | pixels])


def _by_file(target: str, start: Path, known: pd.DataFrame, before: Exclusions) -> set[str]:
    try:
        file = (start / target).resolve()
        ids = _by_id(file_sha256(file)[:ID_LENGTH], known, before)
    except (OSError, ValueError):
        return set()
    # A crawl stores a photograph without its metadata, so an exported copy has other bytes.
    with suppress(InputError):
        ids = ids or _by_id(pixel_hash(decode(file.read_bytes())), known, before)
    filtered = (altered_files(folder, record) for folder, record in intact_records().items())
    return ids or {id for files in filtered for one, id in files.items() if one.resolve() == file}


def _by_source(target: str, sources: pd.DataFrame) -> pd.DataFrame:
    texts = sources["text"]
    if "://" not in target:
        name = target.replace("\\", "/")
        matches = sources[texts == name]
        if matches.empty:
            matches = sources[texts.str.endswith(f"/{name}")]
        if matches["id"].nunique() > 1 and len(matches.groupby(["text", "place"])) > 1:
            raise InputError(f"{target}: several images have this name. Give its file, or its id.")
    else:
        matches = sources[texts.map(address_hash) == address_hash(target)]
        if matches.empty:
            matches = _spelt_otherwise(target, sources[texts.str.contains("://")])
    if not matches["alone"].all():
        raise InputError(
            f"{target}: this page shows {matches['id'].nunique()} people. Give the address "
            "of one photograph or of one person's page. To drop a site, see `crawl.skip`."
        )
    return matches


def _spelt_otherwise(url: str, sources: pd.DataFrame) -> pd.DataFrame:
    """A browser shows a thumbnail's address, where the crawler took the largest size."""
    from imaganation.crawl.addresses import page_key, photo_key

    try:
        photo, page = photo_key(url), page_key(url)
    except ValueError:
        raise InputError(f"{url}: not a valid address.") from None
    same = [photo_key(text) == photo or page_key(text) == page for text in sources["text"]]
    return sources.loc[same]


def _copies(ids: set[str]) -> set[str]:
    """The same photograph in another size or format, in any crawl or folder.

    `gather` would exclude these itself, but only while it has the crop to compare them with.
    """
    parts = {
        str(folder): (folder / "crops.parquet", folder / "outcomes.parquet")
        for folder in step_folders()
    }
    parts = {name: files for name, files in parts.items() if all(map(Path.exists, files))}
    if not ids or not parts:
        return set()
    SCRATCH.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(dir=SCRATCH) as scratch:
        images, outcomes = Path(scratch, "images.parquet"), Path(scratch, "outcomes.parquet")
        # It refuses to leave a real set empty, but has written the outcomes by then.
        with suppress(InputError):
            excluded = Exclusions(frozenset(ids))
            gather(parts, images, FaceSettings(), outcomes=outcomes, exclusions=excluded)
        if not outcomes.exists():
            raise InputError(f"{RESULTS}: the crops cannot be read. Try `imaganation verify`.")
        table = read_outcomes(outcomes)
    return set(table["id"][table["outcome"] == "excluded"].str[:ID_LENGTH])


def _copies_in_an_audit(ids: set[str]) -> set[str]:
    """An audit counts every file, so no step of it has looked for copies among the real ones.

    The user's other audits are searched too.
    """
    pattern = f"{RESULTS}/{even_out.place.format(set=REAL)}/*/images.parquet"
    entries = (entry for path in Path().glob(pattern) for entry in read_images(path))
    crops = {str(entry.sha256): entry.image() for entry in entries if entry.id[:ID_LENGTH] in ids}
    sets = {path.resolve() for study in [Path(), *all_studies()] for path in study.glob(pattern)}
    copies = (copies_among(crops, read_images(path)) for path in sets if crops)
    return {entry.id[:ID_LENGTH] for found in copies for _, entry in found}


def _not_found(target: str, is_url: bool) -> str:
    message = f"{target}: no photograph in this study has this id, name or address."
    crawls = [folder for folder in step_folders() if lies_in(folder, Trait.IRREPLACEABLE)]
    if is_url and any(
        files_of_kind(f, SET) and not files_of_kind(f, PRIVATE_TABLE) for f in crawls
    ):
        return (
            f"{message} But some crawls lack their private tables, which DVC does not carry: copy "
            f"{PRIVATE}/ from the machine that crawled, or give the image's id or its file."
        )
    return message + " `--unseen` keeps it out of later crawls all the same." * is_url
