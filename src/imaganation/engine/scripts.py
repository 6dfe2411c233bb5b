"""The files that a shell command can be seen to use, found by reading it and its scripts.

Nothing here depends on git or on the machine, so that a copy of a study gets the same keys.
"""

import os
import re
from collections.abc import Iterable, Iterator
from pathlib import Path

from imaganation.engine.layout import CACHE, LOGS, RESULTS, VOTES
from imaganation.errors import InputError

# The kind of supplied file under which a step has these.
SEEN = "seen"
CODE = {".py", ".sh", ".bash", ".zsh", ".r", ".jl", ".lua", ".pl", ".cu", ".cpp", ".c", ".h"}
SETTINGS = {".yaml", ".yml", ".toml", ".cfg", ".conf", ".ini", ".gin", ".env"}
# A command is as likely to write such a file as to read it, so it counts only where it is named.
NAMED_ONLY = {".json"}
# The study's own files change with every run or setting.
OF_THE_STUDY = [RESULTS, VOTES, CACHE, *LOGS, *map(Path, ["slurm", "profiles", "private"])]
OF_THE_STUDY += map(Path, ["config.yaml", "dvc.yaml", "registration.json"])
MAX_FILES, MAX_BYTES = 10_000, 2**20

WORD = re.compile(r"[\w.*/+@-]+")
WRITTEN = re.compile(r"""(?:>|\btee\b(?: -a)?)\s*\S+|[\w./-]+["']\s*,\s*(?:mode=)?["'][wax]""")
SOURCED = re.compile(r"(?:^|[;&|(]|\b(?:then|do))\s*(?:source|\.)\s+([^;&|\n]+)", re.MULTILINE)
ENTERED = re.compile(r"""(?:\b(?:cd|pushd)\s+|PATH=|path\.(?:append|insert)\()([^;&|\n]+)""")
# What stands between the parts of a path in `join("a", "b")` and in `Path("a") / "b"`.
JOINED = re.compile(r"""["']\)?\s*[,/]\s*["']""")
BY_NAME = re.compile(r"""(?:import_module|__import__)\(\s*["']""")
IMPORTED = re.compile(r"(?:\bfrom\s+([\w.]+)\s+)?(?:\bimport|\s-m)\s+(\([^)]*|[\w., ]+)")


def named_files(command: str) -> list[Path]:
    """The files that are words of the command. An interpreter differs between machines."""
    return [
        Path(word)
        for word in re.split(r"[\s'\"=;&|<>()]+", command)
        if 0 < len(word) < 256
        and Path(word).is_file()
        and not re.fullmatch(r"(/|(.*/)?bin/)(.*/)?[^.]*[\d.]*", word)
    ]


def seen_files(command: str, known: Iterable[Path]) -> list[Path]:
    """What the command and the `known` files source, import or name, and what those do in turn.

    Code in a folder of its own is also taken to use the code and settings that lie beside it.
    """
    given = set(map(_tidy, known))
    found, folders = set(given), {Path()}
    waiting = [(command, Path()), *((_text(file), file.parent) for file in sorted(given))]
    for text, home in waiting:
        text = WRITTEN.sub("", text)
        text = BY_NAME.sub("import ", f"{text}\n{JOINED.sub('/', text)}")
        entered = (word for line in ENTERED.findall(text) for word in WORD.findall(line))
        folders |= {p for word in entered for p in _places(word, [home, Path()]) if p.is_dir()}
        for file in sorted(set(filter(_is_the_users, _used(text, home, folders))) - found):
            found.add(file)
            waiting.append((_text(file), file.parent))
        if len(found - given) > MAX_FILES:
            raise InputError(
                "A generator's command refers, directly or through its scripts, to over "
                f"{MAX_FILES:,} files of code, which is too many to track. Install large libraries "
                "as packages, outside the study's folder."
            )
    return sorted(found - given)


def _used(text: str, home: Path, folders: set[Path]) -> Iterator[Path]:
    bases = {home, *folders}
    if text and not Path.cwd().is_relative_to(home.resolve()):
        yield from (file for file in home.iterdir() if file.suffix.lower() in CODE | SETTINGS)
    for word in set(WORD.findall(text)):
        for file in _places(word, bases):
            named = file.suffix.lower() in CODE | SETTINGS | NAMED_ONLY
            yield from [file] * (named or _text(file).startswith("#!"))
    for line in SOURCED.findall(text):
        yield from (file for word in WORD.findall(line) for file in _places(word, bases))
    for package, names in IMPORTED.findall(text):
        for name in re.findall(r"\w[\w.]*", names):
            dotted = f"{package}.{name}" if package.strip(".") else package + name
            levels = len(dotted) - len(dotted.lstrip("."))
            starts = [home.joinpath(*[".."] * (levels - 1))] if levels else [*bases, *home.parents]
            parts = dotted.lstrip(".").split(".")
            for module in (s.joinpath(*parts[: n + 1]) for s in starts for n in range(len(parts))):
                own = [module / "__init__.py", module / "__main__.py", Path(f"{module}.py")]
                yield from map(_tidy, own)


def _places(word: str, bases: Iterable[Path]) -> Iterator[Path]:
    """A word may begin with what is left of a variable, as `HERE/lib.sh` is of `$HERE/lib.sh`."""
    parts = [part for part in word.split("/") if part]
    names = ["/".join(parts[at:]) for at in range(min(len(parts), 2)) if len(word) < 256]
    for base, name in ((base, name) for base in bases for name in names):
        if "*" not in name:
            yield from [_tidy(base / name)] * (base / name).exists()
        elif "/" in name and "**" not in name and not name.startswith("*"):
            yield from map(_tidy, base.glob(name))


def _tidy(path: Path) -> Path:
    return Path(os.path.normpath(path))


def _is_the_users(file: Path) -> bool:
    """Hidden files and installed environments differ from one machine to the next."""
    return (
        file.is_file()
        and not any(map(file.is_relative_to, OF_THE_STUDY))
        and not any(part.startswith(".") and part != ".." for part in file.parts)
        and not any(
            (up / m).exists() for up in file.parents[:-1] for m in ("pyvenv.cfg", "conda-meta")
        )
    )


def _text(file: Path) -> str:
    """That of a script or a file of settings. Any other file is empty here."""
    if not file.is_file() or file.suffix.lower() not in {*CODE, *SETTINGS, ""}:
        return ""
    return file.read_text("utf-8", "replace") if file.stat().st_size <= MAX_BYTES else ""
