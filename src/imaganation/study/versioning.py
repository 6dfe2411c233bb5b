"""What makes plain `dvc` work in a new study folder."""

from pathlib import Path

from imaganation.engine.layout import WORKFLOW
from imaganation.engine.private import DVC_CACHE
from imaganation.files import write_bytes


def set_up_dvc(folder: Path) -> None:
    """Do what `git init` and `dvc init` would, and keep whatever they have done already."""
    here = folder.resolve()
    if not any((parent / ".git").exists() for parent in [here, *here.parents]):
        # DVC brings this library, and so does not need the git program either.
        from dulwich.repo import Repo

        Repo.init(str(folder), default_branch=b"main").close()
    for name in ".dvc/config", ".dvc/.gitignore":
        if not (folder / name).exists():
            write_bytes(folder / name, (WORKFLOW / name).read_bytes())
    (folder / DVC_CACHE).mkdir(mode=0o700, exist_ok=True)
    ignored = folder / ".dvcignore"
    before = ignored.read_bytes() + b"\n" if ignored.exists() else b""
    write_bytes(ignored, before + (WORKFLOW / ".dvcignore").read_bytes())
