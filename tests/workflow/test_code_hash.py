"""Which edits to the source rerun which jobs, tried on a copy of the package and the workflow."""

import json
import os
import shutil
import subprocess
import sys

import pytest

from tests.conftest import ROOT
from tests.studies import TINY

PLAN = """
import json
from imaganation.study import load_config
from imaganation.study.plan import make_plan
steps = make_plan(load_config()).steps
# The blur control is cheap, and so is describing it again.
print(json.dumps({key: s.rule for key, s in steps.items() if "degraded" not in s.place}))
"""
COSTLY = {"crawl", "crop", "gather", "train", "sample", "features"}


@pytest.fixture(scope="module")
def reruns(tmp_path_factory):
    copy = tmp_path_factory.mktemp("checkout")
    for name in "src", "scripts":
        shutil.copytree(ROOT / name, copy / name)
    shutil.copytree(TINY, copy, dirs_exist_ok=True)

    def plan():
        env = os.environ | {"PYTHONPATH": str(copy / "src"), "PYTHONDONTWRITEBYTECODE": "1"}
        return json.loads(subprocess.check_output([sys.executable, "-c", PLAN], cwd=copy, env=env))

    before = plan()

    def reruns(pattern, edit):
        originals = {path: path.read_text() for path in copy.glob(pattern)}
        assert any(edit(text) != text for text in originals.values())
        for path, text in originals.items():
            path.write_text(edit(text))
        try:
            return {rule for key, rule in plan().items() if key not in before}
        finally:
            for path, text in originals.items():
                path.write_text(text)

    return reruns


def test_comments_docstrings_and_layout_rerun_nothing(reruns):
    assert reruns("**/*.py", lambda text: f'{text}\n\n# A comment.\n"""A docstring."""\n') == set()


@pytest.mark.parametrize("files", ["report/**/*.py", "report/**/*.css"])
def test_report_code_reruns_the_report_alone(reruns, files):
    assert reruns(f"src/imaganation/{files}", lambda text: f"{text}\nx = 1\n") == {"report_page"}


def test_the_statistics_code_reruns_the_statistics(reruns):
    rules = reruns("src/imaganation/stats/verdicts.py", lambda text: f"{text}\nx = 1\n")
    assert {"compare", "report_page"} <= rules
    assert not rules & {*COSTLY, "probe", "merge"}


@pytest.mark.parametrize(("file", "rule"), [("batching", "design"), ("collect", "collect_votes")])
def test_code_behind_a_lazy_export_counts(reruns, file, rule):
    assert rule in reruns(f"src/imaganation/labels/people/{file}.py", lambda s: f"{s}\nx = 1\n")


def test_no_edit_reruns_a_costly_stage_unless_it_raises_a_version(reruns):
    assert not reruns("**/*.py", lambda text: f"{text}\nx = 1\n") & COSTLY


@pytest.mark.parametrize(
    ("file", "constant", "costly"),
    [
        ("faces", "FACES_VERSION = ", COSTLY - {"crawl"}),
        ("gans", '"dcgan": ', {"train", "sample", "features"}),
        ("gans", '"wgan": ', set()),
        ("gans", "SAMPLING_VERSION = ", {"sample", "features"}),
        ("labeller", "FEATURES_VERSION = ", {"features"}),
    ],
)
def test_a_raised_version_reruns_its_stage(reruns, file, constant, costly):
    path = f"src/imaganation/study/config/{file}.py"
    assert reruns(path, lambda text: text.replace(constant, f"{constant}9", 1)) & COSTLY == costly


def test_a_setting_added_at_its_default_retrains_nothing(reruns):
    added = "class GanSettings(Section):\n    added_later: int = 7\n"
    path = "src/imaganation/study/config/gans.py"
    assert not reruns(path, lambda s: s.replace("class GanSettings(Section):\n", added)) & COSTLY
