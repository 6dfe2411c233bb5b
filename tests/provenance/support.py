import json
from pathlib import Path

import pandas as pd
import pyarrow.parquet as pq
from click.testing import CliRunner

from imaganation.cli import main
from imaganation.engine import hashes
from imaganation.engine.layout import BRIEF, MANIFEST
from imaganation.engine.locks import OWNER_VARIABLE
from imaganation.engine.record import read_record, save_record
from imaganation.engine.stored import folder_of
from imaganation.files import file_sha256, write_bytes


def cli(*arguments, status=0):
    """Run a command in this process and folder, which spares the imports."""
    arguments = list(map(str, arguments))
    # Commands set these for the processes that they start, and no later test may inherit them.
    kept = dict.fromkeys([OWNER_VARIABLE, BRIEF])
    done = CliRunner().invoke(main, arguments, env=kept, catch_exceptions=False)
    assert done.exit_code == status, done.output[-6000:]
    return done.output


def copy_of(study, folder):
    """With the hashes of the source, which would otherwise be parsed again for each test."""
    copy = study.copy(folder)
    write_bytes(copy / hashes.FILE, (study / hashes.FILE).read_bytes())
    return copy


def step(place):
    """The folder of the published step at this place below `results/`."""
    folders = map(Path, json.loads(MANIFEST.read_text())["records"])
    [found] = [folder for folder in folders if folder.parent == Path("results", place)]
    return found


def files_in(folder):
    return sorted(path for path in Path(folder).rglob("*") if path.is_file())


def hashes_in(folder, *names):
    """What travels with a study, below the folders named."""
    files = (path for name in names for path in files_in(folder / name))
    return {p.relative_to(folder): file_sha256(p) for p in files if ".private." not in p.name}


def flip_a_byte(path):
    data = bytearray(path.read_bytes())
    data[len(data) // 2] ^= 1
    path.write_bytes(data)


def rerecord(path, **changes):
    """Make the record agree with the file, as if the step itself had written it so."""
    folder = folder_of(path)
    record = read_record(folder)
    record["outputs"][path.relative_to(folder).as_posix()] = file_sha256(path)
    save_record(folder, record | changes)


def private_rows(folder=Path()):
    return pd.concat(map(pd.read_parquet, folder.glob("private/crawls/*/*/*.parquet")))


def content_of(path):
    """A file's bytes; for Parquet, which compresses, its cells' as well."""
    data = path.read_bytes()
    if not data.startswith(b"PAR1"):
        return data
    cells = [cell for row in pq.read_table(path).to_pylist() for cell in row.values()]
    cells = [cell["bytes"] if isinstance(cell, dict) else cell for cell in cells]
    return b"\n".join([data, *(c if isinstance(c, bytes) else str(c).encode() for c in cells)])


def holding(folder, secrets):
    """The files below `folder` in which any of these texts or bytes appears."""
    secrets = [one if isinstance(one, bytes) else one.encode() for one in secrets]
    found = ((path, content_of(path)) for path in files_in(folder))
    return [path for path, content in found if any(one in content for one in secrets)]


def cast_votes(folder, raters):
    """Have these raters answer "long" for four of the design's faces."""
    batch = json.loads((folder / "results/rating/design.json").read_text())["batches"][0]
    rows = [f"{image},{rater},long\n" for image in batch["images"][:4] for rater in raters]
    (folder / "votes").mkdir(exist_ok=True)
    (folder / "votes" / f"{raters[0]}.csv").write_text("image,rater,answer\n" + "".join(rows))
