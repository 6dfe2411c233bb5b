"""Rewrite the conda environments from the lock file. Run it in `.venv`, after `make lock`.

conda supplies Python, and pip the libraries: conda-forge lags behind the lock and builds them
differently, so its copies would not give the same numbers as `.venv`.
"""

import re
from importlib.metadata import requires
from pathlib import Path

from packaging.markers import Marker
from packaging.requirements import Requirement
from packaging.utils import canonicalize_name

ROOT = Path(__file__).parent.parent
PYTHON = "3.11"
TABLES = """beautifulsoup4 filelock numpy pandas pillow pillow-heif pyarrow pydantic
    python-calamine pyyaml tifffile tqdm scikit-learn scipy"""
FACES = "dlib-bin face-recognition-models scikit-image"
# What each environment is for, and the libraries that its rules import.
ENVIRONMENTS = {
    "tables": ("read and write only tables", TABLES),
    "images": (
        "crawl, crop, label or draw images",
        f"""{TABLES} {FACES} altair boto3 httpx jinja2 platformdirs playwright scrapy tqdm
        vl-convert-python""",
    ),
    "networks": (
        "train or run a neural network",
        f"{TABLES} {FACES} onnxruntime onnxscript protobuf sentencepiece torch transformers",
    ),
}
# Not `nodefaults`: conda 26.7 asks the server for a channel of that name, and a mirror has none.
TEMPLATE = """\
# For the rules that {purpose}. `python envs/update.py` writes this file.
channels:
  - conda-forge
dependencies:
  - conda-forge::python={python}
  - conda-forge::pip
  - pip:
"""


def locked() -> dict[str, str]:
    """Each package's line of the lock for this Python. The Makefile holds torch's version."""
    lines = (ROOT / "requirements" / "lock.txt").read_text().splitlines()
    lines += re.findall(r"^TORCH \?= (.*)$", (ROOT / "Makefile").read_text(), re.MULTILINE)
    pins = {}
    for line in lines:
        pin, _, marker = line.partition(" ; ")
        if "python_full_version" not in marker:
            pins[pin.partition("==")[0]] = line
        elif Marker(marker).evaluate({"python_full_version": f"{PYTHON}.99"}):
            pins[pin.partition("==")[0]] = pin
    return pins


def with_dependencies(names: list[str]) -> set[str]:
    waiting, found = [(name, "") for name in names], set()
    while waiting:
        name, extra = wanted = waiting.pop()
        if wanted not in found:
            found.add(wanted)
            for need in map(Requirement, requires(name) or []):
                if not need.marker or need.marker.evaluate({"extra": extra}):
                    waiting += [(canonicalize_name(need.name), e) for e in ["", *need.extras]]
    return {name for name, _ in found}


def environment(name: str) -> str:
    purpose, libraries = ENVIRONMENTS[name]
    # torch's own needs differ by platform, so the lock leaves them to pip.
    pins = locked()
    names = sorted(with_dependencies(libraries.split()) & pins.keys())
    lines = "".join(f"      - {pins[name]}\n" for name in names)
    return TEMPLATE.format(purpose=purpose, python=PYTHON) + lines


if __name__ == "__main__":
    for name in ENVIRONMENTS:
        (ROOT / "envs" / f"{name}.yaml").write_text(environment(name))
