"""Statistics: pure functions of counts and of face-free tables.

Names load on first use, so that comparing counts does not wait for the rest.
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from imaganation.stats.analysis import analyse
    from imaganation.stats.counts import Comparison, compare
    from imaganation.stats.evidence import Evidence
    from imaganation.stats.planning import plan
    from imaganation.stats.quality import measure_quality
    from imaganation.stats.results import read_results

__all__ = [
    "Comparison",
    "Evidence",
    "analyse",
    "compare",
    "measure_quality",
    "plan",
    "read_results",
]
_HOMES = {
    "Comparison": "counts",
    "Evidence": "evidence",
    "analyse": "analysis",
    "compare": "counts",
    "measure_quality": "quality",
    "plan": "planning",
    "read_results": "results",
}


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(f"{__name__}.{_HOMES[name]}"), name)
