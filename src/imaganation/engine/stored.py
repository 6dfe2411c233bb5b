"""What lies in a study's `results/`, under every key, whatever the config says today."""

import json
import os
import re
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import Any

import pyarrow as pa
import pyarrow.parquet as pq

from imaganation.engine.declare import Trait, places_with
from imaganation.engine.layout import MANIFEST, RECORD, RESULTS, STAGE_FOLDERS
from imaganation.engine.plan import KEY_LENGTH, Plan
from imaganation.engine.record import checksum, read_record, sealed
from imaganation.errors import InputError
from imaganation.parquet import STAMP

Record = dict[str, Any]
KEY = re.compile(f"[0-9a-f]{{{KEY_LENGTH}}}")
STATISTICS = RESULTS / "stats"
# The kinds in the files' stamps.
SET, PRIVATE_TABLE, OUTCOMES = "image set", "private table", "outcomes table"
VOTES, LABELS = "votes table", "labels table"


def step_folders(root: Path = RESULTS) -> list[Path]:
    """Every step's folder, finished or not."""
    return sorted(folder for stage in STAGE_FOLDERS for folder in _keyed(root / stage))


def _keyed(stage: Path) -> Iterator[Path]:
    for parent, folders, files in os.walk(stage):
        # A site's or a model's name may look like a key, but then it holds only folders.
        if KEY.fullmatch(Path(parent).name) and (
            "work" in folders or any(not name.startswith(".") for name in files) or not folders
        ):
            folders.clear()
            yield Path(parent)


def folder_of(path: str | Path) -> Path:
    """The folder of the step that made this file."""
    return next(p for p in [Path(path), *Path(path).parents] if KEY.fullmatch(p.name))


def files_of(record: Record) -> dict[str, str]:
    """The hash of every file that the step wrote, private or not."""
    return {**record["outputs"], **record.get("private", {})}


def intact_record(folder: Path) -> Record:
    record = read_record(folder)
    if record.get("checksum") != checksum(record):
        raise InputError(f"{folder / RECORD}: edited since it was written.")
    return record


def intact_records() -> dict[Path, Record]:
    records = {}
    for folder in step_folders():
        with suppress(InputError):
            records[folder] = intact_record(folder)
    return records


def read_manifest() -> tuple[Plan, dict[str, str]]:
    """The plan behind the published results, and the hash of each of its records, by folder."""
    try:
        text = MANIFEST.read_text()
        plan = Plan.read(MANIFEST)
        if text != sealed(text):
            raise InputError(f"{MANIFEST}: edited since it was written.")
        return plan, dict(json.loads(text)["records"])
    except FileNotFoundError:
        raise InputError(
            f"{MANIFEST}: missing, so nothing is published here. "
            "`imaganation run` finishes the study; in a clone, `dvc pull` fetches it."
        ) from None
    except InputError:
        raise
    except (ValueError, KeyError, TypeError, AttributeError):
        raise InputError(
            f"{MANIFEST}: this list of the study's results is damaged. Run `imaganation run` to "
            "write it again."
        ) from None


def kind_of(path: Path) -> str | None:
    """What a Parquet file's stamp says that it holds."""
    if path.suffix != ".parquet":
        return None
    try:
        stamp = (pq.read_schema(path).metadata or {}).get(STAMP, b"{}")
    except (OSError, pa.ArrowInvalid) as error:
        raise InputError(f"{path}: cannot be read ({error}). Try `imaganation verify`.") from None
    return json.loads(stamp).get("kind")


def files_of_kind(folder: Path, *kinds: str) -> list[Path]:
    return [path for path in sorted(folder.glob("[!.]*.parquet")) if kind_of(path) in kinds]


def lies_in(folder: Path, trait: Trait, root: Path = RESULTS) -> bool:
    """Whether this is the folder of a step with the trait, finished or not."""
    return any(folder.is_relative_to(root / place) for place in places_with(trait))
