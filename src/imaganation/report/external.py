"""The report's account of how the folders differed, and what was done about it."""

import json
from pathlib import Path
from typing import Any

import pandas as pd

from imaganation.report.blocks import Section, Table


def formats_section(formats: Path) -> Section:
    folders = sorted(json.loads(formats.read_bytes())["folders"], key=lambda f: f["set"] != "real")
    rows = [
        {
            "set": folder["set"].replace("/seed-", ", seed "),
            **{name: folder[name] for name in ("files", "sheets", "unreadable", "aligned")},
            "pixels_across": folder["detail"] or 0,
            "crop_shown": _area(folder["window"]),
            "compression": _words(folder["compression"]) or "none that matters",
            "treatment": _steps(folder["detail"], **folder["treatment"]),
        }
        for folder in folders
    ]
    columns = {
        "Set": "{set}",
        "Files": "{files:n}",
        "Sheets split": "{sheets:n}",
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
            Table(
                "folders",
                "Each folder as it was supplied, and what was then done to its pictures.",
                pd.DataFrame(rows),
                columns,
            ),
        ],
    )


def _area(window: list[float]) -> float:
    left, top, right, bottom = window
    return (right - left) * (bottom - top)


def _words(compression: dict[str, Any] | None) -> str:
    return "{format} quality {quality}".format_map(compression) if compression else ""


def _steps(detail: int | None, **plan: Any) -> str:
    steps = [f"saved at {_words(plan['compression'])}"] * bool(plan["compression"])
    steps += [f"shrunk to {plan['shrink_to']} pixels"] * (plan["shrink_to"] not in (None, detail))
    steps += [f"cut to {_area(plan['window']):.0%} of the crop"] * (_area(plan["window"]) < 1)
    return ", ".join(steps) or "only cropped"
