"""Atomic writes, permissions, content hashes, and the cores that a process may use."""

import hashlib
import json
import os
import secrets
import shutil
import stat
from collections.abc import Collection, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

PARTIAL = ".partial"
OTHERS = stat.S_IRWXG | stat.S_IRWXO


@contextmanager
def atomic(path: Path) -> Iterator[Path]:
    """Yield a scratch path that becomes `path`, whole and on disk, if the block succeeds."""
    path.parent.mkdir(parents=True, exist_ok=True)
    scratch = path.with_name(f".{path.name}.{secrets.token_hex(4)}{PARTIAL}")
    try:
        yield scratch
        with scratch.open("rb") as written:
            os.fsync(written.fileno())
        scratch.replace(path)
    finally:
        scratch.unlink(missing_ok=True)


@contextmanager
def owner_only() -> Iterator[None]:
    """Nobody else may read the files and folders that are made in this block."""
    usual = os.umask(OTHERS)
    try:
        yield
    finally:
        os.umask(usual)


def restrict(*paths: Path) -> None:
    """Close those that exist to everyone but their owner, who alone can do that."""
    for path in paths:
        with suppress(FileNotFoundError, PermissionError):
            if (mode := stat.S_IMODE(path.stat().st_mode)) & OTHERS:
                path.chmod(mode & ~OTHERS)


def copy_file(source: Path, target: Path) -> None:
    with atomic(target) as scratch:
        shutil.copyfile(source, scratch)


def link_files(source: Path, target: Path, without: Collection[str] = ()) -> None:
    """Give `target` the files of `source` that it lacks, as hard links."""
    for file in source.rglob("*"):
        link = target / file.relative_to(source)
        if file.is_file() and not link.exists() and str(link.relative_to(target)) not in without:
            link.parent.mkdir(parents=True, exist_ok=True)
            os.link(file, link)


def make_writable(path: Path) -> Path:
    """DVC may leave a read-only link into its cache, which must never be written through."""
    if path.exists():
        found = path.stat()
        if not found.st_mode & stat.S_IWUSR or (found.st_nlink > 1 and not path.is_symlink()):
            copy_file(path, path)
    return path


def write_bytes(path: Path, data: bytes) -> None:
    with atomic(path) as scratch:
        scratch.write_bytes(data)


def write_text(path: Path, text: str) -> None:
    write_bytes(path, text.encode())


def write_json(path: Path, value: object) -> None:
    write_text(path, json.dumps(value, indent=2, ensure_ascii=False, allow_nan=False) + "\n")


def file_sha256(path: Path) -> str:
    with path.open("rb", buffering=0) as file:
        hashed = hashlib.sha256()
        # `hashlib.file_digest` clears a buffer for each file, which is most of a small one's time.
        while block := file.read(2**20):
            hashed.update(block)
        return hashed.hexdigest()


def digest(*parts: object) -> str:
    """A SHA-256 of JSON values that is the same on every machine and ignores key order."""
    return hashlib.sha256(json.dumps(parts, sort_keys=True).encode()).hexdigest()


def available_cores() -> int:
    """On a cluster, a job may use only some of its node's cores."""
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
