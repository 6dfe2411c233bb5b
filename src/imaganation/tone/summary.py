"""`summary.json`: all that a report needs of a tone analysis. It holds no face and no name."""

import json
import math
from pathlib import Path
from typing import Any

import numpy as np

from imaganation.errors import require_format
from imaganation.files import write_json

VERSION = 2


def write_summary(folder: Path, content: dict[str, Any]) -> None:
    write_json(folder / "summary.json", {"format": VERSION, **_plain(content)})


def read_summary(folder: Path) -> dict[str, Any]:
    path = folder / "summary.json"
    content = json.loads(path.read_text(encoding="utf-8"))
    require_format(path, "tone summary", content["format"], VERSION)
    return content


def _plain(value: Any) -> Any:
    if isinstance(value, dict):
        return {key: _plain(item) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [_plain(item) for item in value]
    if isinstance(value, np.generic):
        value = value.item()
    return None if isinstance(value, float) and math.isnan(value) else value
