"""The audits and the study that release 7208263 stored, unpacked as its user would have them."""

import json
import tarfile
from pathlib import Path

from imaganation.files import digest


def unpack(root, monkeypatch):
    """`root` becomes the current folder, and holds the user's cache and data. Returns the facts."""
    with tarfile.open(Path(__file__).with_name("7208263.tar.xz")) as archive:
        archive.extractall(root, filter="fully_trusted")
    facts = json.loads((root / "facts.json").read_text())
    for study in root.glob("*/**/audits/*/"):
        config = study / "config.yaml"
        config.write_text(config.read_text().replace(facts["root"], str(root)))
        if (link := study / "votes").is_symlink():
            target = str(link.readlink()).replace(facts["root"], str(root))
            link.unlink()
            link.symlink_to(target)
    monkeypatch.setenv("XDG_CACHE_HOME", str(root / "cache"))
    monkeypatch.setenv("XDG_DATA_HOME", str(root / "data"))
    monkeypatch.chdir(root)
    return facts


def name_after_its_path(folder):
    """That release named an audit after its folder's path, which was another when it was stored."""
    old = json.loads((folder / ".imaganation/audit.json").read_text())["id"]
    for path in list(folder.parent.glob(f"*/imaganation/*/{old}")):
        path.rename(path.with_name(digest(str(folder))[:16]))
