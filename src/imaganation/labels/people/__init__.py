"""Labels from people: the study design, the rating page, and votes from other platforms.

The Snakefile imports `vote_files`, so each name loads on first use.
"""

from importlib import import_module
from typing import Any

_HOMES = {
    "collect_votes": "collect",
    "design_study": "batching",
    "forget_images": "archive",
    "read_design": "design",
    "read_pictures": "design",
    "vote_files": "folder",
}
__all__ = list(_HOMES)


def __getattr__(name: str) -> Any:
    if name in _HOMES:
        return getattr(import_module(f"{__name__}.{_HOMES[name]}"), name)
    raise AttributeError(name)
