"""Find the results that no current key uses. Crawls cannot be made again, so they never count."""

import os
import re
from pathlib import Path

from imaganation.study.layout import RESULTS, STAGE_FOLDERS
from imaganation.study.steps import KEY_LENGTH, Plan


def unused(plan: Plan) -> list[Path]:
    used = {Path(step.folder) for step in plan.steps.values()}
    above = {parent for folder in used for parent in folder.parents}
    found = []
    for stage in set(STAGE_FOLDERS) - {"crawls"}:
        for parent, names, _ in os.walk(RESULTS / stage):
            for name in list(names):
                folder = Path(parent, name)
                if re.fullmatch(f"[0-9a-f]{{{KEY_LENGTH}}}", name) and folder not in above:
                    names.remove(name)
                    found += [] if folder in used else [folder]
    return sorted(found)


def size_of(folder: Path) -> int:
    return sum(file.lstat().st_size for file in folder.rglob("*") if file.is_file())
