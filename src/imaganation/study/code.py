"""A hash of the code that a rule runs, which comments, docstrings and layout do not change."""

import ast
import json
from collections.abc import Iterator
from pathlib import Path

from imaganation.files import digest
from imaganation.folders import visible_files
from imaganation.study.hashes import Hashes
from imaganation.study.layout import PACKAGE, script_of

# What plans, starts and records a job has no part in its results.
IGNORED = ("imaganation.study.job", "imaganation.provenance")


def code_hash(rule: str, hashes: Hashes) -> str:
    """Covers the rule's script, the modules that it reaches, and their templates and data."""
    found: dict[str, str] = {}
    waiting = [("script", script_of(rule))]
    while waiting:
        name, path = waiting.pop()
        if name in found:
            continue
        found[name], imports = json.loads(hashes.remembered(path, "syntax-1", _summary))
        waiting += [(module, file) for module in imports if (file := _file_of(module))]
        if path.name == "__init__.py":
            for data in _data_files(path.parent):
                found[data.relative_to(PACKAGE).as_posix()] = hashes.of(data)
    return digest(found)


def _file_of(module: str) -> Path | None:
    base = PACKAGE.joinpath(*module.split(".")[1:])
    files = [base / "__init__.py", base.with_name(f"{base.name}.py")]
    return next((file for file in files if file.is_file()), None)


def _data_files(package: Path) -> Iterator[Path]:
    for file in visible_files(package):
        inner = package / file.relative_to(package).parts[0]
        if file.suffix not in (".py", ".pyc") and not (inner / "__init__.py").exists():
            yield file


def _summary(path: Path) -> str:
    tree = ast.parse(path.read_bytes())
    is_face = path.name == "__init__.py"
    package = ".".join(path.parent.relative_to(PACKAGE.parent).parts) if is_face else None
    imports = {
        name
        for name in _named_modules(tree, package)
        if name.startswith("imaganation.") and not name.startswith(IGNORED)
    }
    return json.dumps([digest(_plain(tree)), sorted(imports)])


def _named_modules(tree: ast.AST, package: str | None) -> Iterator[str]:
    for node in ast.walk(tree):
        if isinstance(node, ast.Import):
            yield from (alias.name for alias in node.names)
        elif isinstance(node, ast.ImportFrom):
            yield str(node.module)
            yield from (f"{node.module}.{alias.name}" for alias in node.names)
        elif isinstance(node, ast.Constant) and isinstance(node.value, str):
            # Registries and lazy exports name their modules in strings.
            yield node.value.partition(":")[0]
            yield node.value.rpartition(".")[0]
            if package and node.value.isidentifier():
                yield f"{package}.{node.value}"


def _plain(node: object) -> object:
    """The tree as JSON. Empty fields are left out, since each Python version adds some."""
    if isinstance(node, list):
        return [_plain(item) for item in node if not _is_docstring(item)]
    if isinstance(node, ast.AST):
        fields = {name: _plain(value) for name, value in ast.iter_fields(node)}
        return [type(node).__name__, {n: v for n, v in fields.items() if v not in ("None", [])}]
    return repr(node)


def _is_docstring(node: object) -> bool:
    return isinstance(node, ast.Expr) and isinstance(node.value, ast.Constant)
