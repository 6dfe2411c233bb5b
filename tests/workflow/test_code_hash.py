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
from imaganation.config.load import load_config
from imaganation.steps import make_plan
steps = make_plan(load_config()).steps
# The blur control is cheap, and so is describing it again.
print(json.dumps({key: s.rule for key, s in steps.items() if "degraded" not in s.place}))
"""
FROM_COMPARE = {"compare", "label_table", "report_page"}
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
    path = f"src/imaganation/config/{file}.py"
    assert reruns(path, lambda text: text.replace(constant, f"{constant}9", 1)) & COSTLY == costly


def test_a_setting_added_at_its_default_retrains_nothing(reruns):
    added = "class GanSettings(Settings):\n    added_later: int = 7\n"
    path = "src/imaganation/config/gans.py"
    assert not reruns(path, lambda s: s.replace("class GanSettings(Settings):\n", added)) & COSTLY


@pytest.mark.parametrize(
    ("file", "rules"),
    [
        ("imageset/export.py", set()),
        ("faces/sheet.py", set()),
        ("labels/machine/crossfit.py", {"probe", "merge", "quality", *FROM_COMPARE}),
        ("tone/lens.py", set()),
        ("stats/self_checks.py", FROM_COMPARE),
    ],
)
def test_an_edit_reruns_only_the_steps_that_use_the_module(reruns, file, rules):
    assert reruns(f"src/imaganation/{file}", lambda text: f"{text}\nx = 1\n") == rules


def test_an_edit_to_one_job_leaves_the_others_in_its_file(reruns):
    def edit(text):
        return text.replace("    analyse(evidence,", "    print()\n    analyse(evidence,")

    assert reruns("src/imaganation/steps/stats.py", edit) == FROM_COMPARE


@pytest.mark.parametrize(
    ("file", "old", "new", "costly"),
    [
        (
            "gans",
            "truncation: float | None = Field(None",
            "truncation: float | None = Field(0.7",
            {"sample", "features"},
        ),
        ("gans", "snapshot_count: int = Field(200", "snapshot_count: int = Field(9", set()),
        ("gans", "width: int = Field(64", "width: int = Field(4", set()),
        ("faces", '"keep"] = "drop"', '"keep"] = "keep"', COSTLY - {"crawl", "crop"}),
    ],
)
def test_a_changed_default_moves_the_keys_of_the_steps_whose_value_it_changes(
    reruns, file, old, new, costly
):
    assert (
        reruns(f"src/imaganation/config/{file}.py", lambda s: s.replace(old, new)) & COSTLY
        == costly
    )
