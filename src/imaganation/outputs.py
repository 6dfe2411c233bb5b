"""What a command writes under `--out`. It replaces its own earlier output, and nothing else."""

import json
import shutil
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, nullcontext
from pathlib import Path

from filelock import Timeout

from imaganation.errors import InputError, require_format
from imaganation.files import digest, file_sha256, owner_only, write_json
from imaganation.folders import visible_files
from imaganation.gitignore import keep_from_git
from imaganation.locking import lock_on

VERSION = 1
LEDGERS = Path(".imaganation", "outputs")


@contextmanager
def own_output(
    folder: Path,
    owner: str,
    names: Iterable[str] = (),
    *,
    inputs: Iterable[Path | str | None] = (),
    prune: bool = True,
    shareable: bool = False,
) -> Iterator[Path]:
    """Yield an empty folder, whose files move into `folder` if the block succeeds.

    `names` are checked before the work begins, and every file after it. With `prune`, what
    `owner` wrote last time and not this time is removed, so two runs never mix. Unless the
    files are `shareable`, nobody else may read them.
    """
    ledger = _ledger(folder, owner)
    draft, read = ledger.with_suffix(".draft"), [Path(path).resolve() for path in inputs if path]
    keep_from_git()
    try:
        lock = lock_on(ledger.with_suffix(".lock"), timeout=0).acquire()
    except Timeout:
        raise InputError(
            f"{folder}: another `imaganation {owner}` is writing here. Wait for it, or choose "
            "another --out."
        ) from None
    with lock, nullcontext() if shareable else owner_only():
        earlier = _read_ledger(ledger)

        def is_own(name: str) -> bool:
            path = folder / name
            plain = path.is_file() and not path.is_symlink()
            unread = plain and not any(one.exists() and path.samefile(one) for one in read)
            return unread and name in earlier and file_sha256(path) in earlier[name]

        def require_free(names: Iterable[str]) -> None:
            for name in names:
                if (path := folder / name).is_symlink() or (path.exists() and not is_own(name)):
                    raise InputError(
                        f"{path} would be replaced, and it is an input, or not as `imaganation "
                        f"{owner}` wrote it. Move it away, or choose another --out."
                    )

        require_free(names)
        shutil.rmtree(draft, ignore_errors=True)
        draft.mkdir()
        try:
            yield draft
            made = {f.relative_to(draft).as_posix(): file_sha256(f) for f in visible_files(draft)}
            require_free(made)
            left = {name: hashes for name, hashes in earlier.items() if name not in made}
            # Until every file has moved, either version of it is this command's own.
            both = {name: [sha, *earlier.get(name, [])] for name, sha in made.items()}
            write_json(ledger, {"format": VERSION, "files": left | both})
            for name in filter(is_own, left if prune else []):
                (folder / name).unlink()
            for name in made:
                (folder / name).parent.mkdir(parents=True, exist_ok=True)
                (draft / name).replace(folder / name)
            files = ({} if prune else left) | {name: [sha] for name, sha in made.items()}
            write_json(ledger, {"format": VERSION, "files": files})
        finally:
            shutil.rmtree(draft)


def written(folder: Path, owner: str) -> dict[str, list[str]]:
    """The files that `owner` wrote in `folder`, each with the hashes that it may have."""
    return _read_ledger(_ledger(folder, owner))


def _ledger(folder: Path, owner: str) -> Path:
    return folder / LEDGERS / f"{digest(owner)[:16]}.json"


def _read_ledger(ledger: Path) -> dict[str, list[str]]:
    if not ledger.exists():
        return {}
    content = json.loads(ledger.read_bytes())
    require_format(ledger, "list of outputs", content["format"], VERSION)
    # A folder may come from someone else, so its list can name nothing outside it.
    inside = (name for name in content["files"] if not {"..", "/"} & set(Path(name).parts))
    return {name: content["files"][name] for name in inside}
