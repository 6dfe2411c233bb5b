"""Measure whether an image generator makes its training data's skew worse.

The names in `__all__` are the library's public surface. Each loads on first use, so importing
one part of the package does not load the rest.
"""

from importlib import import_module
from typing import Any

__version__ = "0.3.0"

_HOMES = {
    "audit": "imaganation.study.notebook",
    "audit_prompts": "imaganation.study.notebook",
    "compare": "imaganation.stats.counts",
    "compare_table": "imaganation.study.given_labels",
    "InputError": "imaganation.errors",
    "read_images": "imaganation.imageset",
}
__all__ = list(_HOMES)


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(_HOMES[name]), name)


def __dir__() -> list[str]:
    return [*__all__, "__version__"]
