"""Statistics: pure functions of counts and of face-free tables.

Names load on first use, so that comparing counts does not wait for the rest.
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from imaganation.stats.analysis import analyse as analyse
    from imaganation.stats.counts import Comparison as Comparison
    from imaganation.stats.counts import compare as compare
    from imaganation.stats.distances import kernel_distance as kernel_distance
    from imaganation.stats.distances import precision_recall as precision_recall
    from imaganation.stats.evidence import Evidence as Evidence
    from imaganation.stats.likeness import Likeness as Likeness
    from imaganation.stats.likeness import thumbnails as thumbnails
    from imaganation.stats.planning import plan as plan
    from imaganation.stats.quality import measure_quality as measure_quality
    from imaganation.stats.results import read_results as read_results
    from imaganation.stats.shift import Mean as Mean
    from imaganation.stats.shift import Share as Share

_HOMES = {
    "Comparison": "counts",
    "Evidence": "evidence",
    "Likeness": "likeness",
    "Mean": "shift",
    "Share": "shift",
    "analyse": "analysis",
    "compare": "counts",
    "kernel_distance": "distances",
    "measure_quality": "quality",
    "plan": "planning",
    "precision_recall": "distances",
    "read_results": "results",
    "thumbnails": "likeness",
}


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(f"{__name__}.{_HOMES[name]}"), name)
