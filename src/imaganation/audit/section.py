"""The report's account of how the folders differed, and what was done about it."""

from collections.abc import Sequence

import pandas as pd

from imaganation.audit.compression import Compression
from imaganation.audit.forms import Form, Treatment
from imaganation.labels.machine import WHOLE, Window
from imaganation.report import Section, Table


def forms_section(
    name: str, surveys: Sequence[pd.DataFrame], forms: Sequence[Form], plans: Sequence[Treatment]
) -> Section:
    """The first of each sequence is the real set's, and the rest are the seeds' in order."""
    rows = [
        {
            "set": f"{name}, seed {seed}" if seed else "real",
            "files": len(found),
            "unreadable": int((~found["readable"]).sum()),
            "aligned": int(found["found"].sum()),
            "pixels_across": form.detail or 0,
            "crop_shown": _area(form.window),
            "compression": _words(form.compression) if form.compression else "none that matters",
            "treatment": _steps(form, plan),
        }
        for seed, (found, form, plan) in enumerate(zip(surveys, forms, plans, strict=True))
    ]
    columns = {
        "Set": "{set}",
        "Files": "{files:n}",
        "Not images": "{unreadable:n}",
        "Faces aligned": "{aligned:n}",
        "Pixels across": "{pixels_across:n}",
        "Part of crop shown": "{crop_shown:pct}",
        "Compression": "{compression}",
        "Then": "{treatment}",
    }
    return Section(
        "How the folders were made comparable",
        [
            "A labeller can answer differently for a small, tightly framed or heavily compressed "
            "picture of the same face. So every face was aligned in the same way, and every set "
            "was brought down to the poorest size, framing and compression of any. Repeated "
            "images were kept, and so were images with no face.",
            Table("folders", "Each folder as it came.", pd.DataFrame(rows), columns),
        ],
    )


def _area(window: Window) -> float:
    left, top, right, bottom = window
    return (right - left) * (bottom - top)


def _words(compression: Compression) -> str:
    return f"{compression.format} quality {compression.quality}"


def _steps(form: Form, plan: Treatment) -> str:
    steps = []
    if plan.compression:
        steps.append(f"saved at {_words(plan.compression)}")
    if plan.shrink_to and plan.shrink_to != form.detail:
        steps.append(f"shrunk to {plan.shrink_to} pixels")
    if plan.window != WHOLE:
        steps.append(f"cut to {_area(plan.window):.0%} of the crop")
    return ", ".join(steps) or "only cropped"
