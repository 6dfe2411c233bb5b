"""A `command` is keyed, retried and recorded as the built-in models are."""

import json
from contextlib import chdir
from pathlib import Path

import pandas as pd
import pytest

from imaganation.config.load import load_config
from imaganation.engine.job import run_job
from imaganation.engine.scripts import named_files, seen_files
from imaganation.engine.status import to_make
from imaganation.files import write_text
from imaganation.imageset import read_index
from imaganation.steps import make_plan
from tests.provenance.support import cli, copy_of, holding

# It fails once, and then gives its training images back.
SCRIPT = """
test -e "$3/tried" || { touch "$3/tried"; exit 3; }
echo "$4 $FLAVOUR" > "$3/weights.txt"
cp "$1"/*.png "$2"
"""
OWN = {"command": "sh copy.sh {images} {out} {model} {seed}", "seeds": [5], "env": {"FLAVOUR": "x"}}


@pytest.fixture
def own(finished, tmp_path):
    study = copy_of(finished, tmp_path / "my study")
    (study / "copy.sh").write_text(SCRIPT)
    study.change(gans={"mine": OWN}, controls=[{"generator": "mine", "question": "hair"}])
    with chdir(study.folder):
        yield study


def steps(rule):
    return [step for step in make_plan(load_config()).steps.values() if step.rule == rule]


def test_a_retry_finds_what_it_left_and_a_changed_script_trains_again(own):
    *controls, main = sorted(steps("train_own"), key=lambda step: step.place)
    with pytest.raises(ChildProcessError, match="status 3"):
        run_job(main)
    run_job(main)
    assert (own / main.folder / "model/weights.txt").read_text() == "5 x\n"
    assert json.loads(main.record.read_text())["seed"] == 5 and len(controls) == 2
    [samples] = (step for step in steps("sample") if step.inputs["trained"] == main.folder)
    run_job(samples)
    real = set(read_index(own.one("images/real/*/images.parquet"))["sha256"])
    drawn = read_index(own / samples.folder / "images.parquet")
    assert len(drawn) == 24 and set(drawn["sha256"]) <= real

    own.change(gans={"mine": {"resources": {"gpu": 0}}}, samples={"count": 30})
    assert main.key not in to_make(make_plan(load_config()))
    (own / "copy.sh").write_text(SCRIPT + "# changed")
    assert main.key not in make_plan(load_config()).steps


@pytest.mark.parametrize(
    ("command", "files", "unused"),
    [
        ("sh a.sh", {"a.sh": ". ./b.sh", "b.sh": "source settings", "settings": ""}, "plot.py"),
        ("sh a.sh", {"a.sh": '. "$(dirname "$0")/lib/b.sh"', "lib/b.sh": ""}, "README.md"),
        ("sh a.sh", {"a.sh": "for f in lib/*.sh; do . $f; done", "lib/b.sh": ""}, "lib/notes.md"),
        (
            "sh a.sh",
            {"a.sh": "python b.py > log.json", "b.py": "open('c.json')", "c.json": ""},
            "log.json",
        ),
        (
            "python a.py",
            {"a.py": "import os, b.c", "b/c.py": "from . import d", "b/d.py": ""},
            "e.py",
        ),
        ("python -m a.b", {"a/b.py": "from c import (\n d,\n)", "c/d.py": ""}, "other/d.py"),
        ("python a.py", {"a.py": "import_module('b')", "b.py": ""}, "c.py"),
        ("python a.py", {"a.py": "open(Path('b') / 'c.json')", "b/c.json": ""}, "b/d.json"),
        ("python a.py", {"a.py": "open(join('b', 'c.yaml'))", "b/c.yaml": ""}, "d/c.yaml"),
        ("cd own && ./go", {"own/go": "#!/bin/sh", "own/beside.yaml": ""}, "own/metrics.json"),
        ("PYTHONPATH=src python -m a", {"src/a/__main__.py": ""}, "config.yaml"),
        (". env/bin/activate; sh a.sh", {"a.sh": "", "env/pyvenv.cfg": None}, "env/bin/activate"),
    ],
)
def test_the_key_has_what_a_command_can_be_seen_to_use(command, files, unused, tmp_path):
    with chdir(tmp_path):
        for name, text in (files | {unused: ""}).items():
            write_text(Path(name), text or "")
        named = named_files(command)
        found = {str(file) for file in [*named, *seen_files(command, named)]}
    assert found == {name for name, text in files.items() if text is not None}


def test_editing_a_sourced_script_trains_again_and_no_token_is_stored(own):
    (own / "copy.sh").write_text('. ./more.sh; cp "$1"/*.png "$2"')
    (own / "more.sh").write_text("true")
    secrets = {"command": f"TOKEN=made-up-token {OWN['command']}", "env": {"KEY": "made-up-key"}}
    own.change(gans={"mine": secrets}, controls=[], people={"page": {"study_id": "made-up-id"}})
    cli("register")
    own.run("imaganation", "run")
    cli("bundle", "--out", "bundle")
    assert [str(file) for file in holding(".", ["made-up-"]) if file.parts[0][0] != "."] == [
        "config.yaml"
    ]
    assert "Nothing to do" in cli("status")
    assert "identical" in cli("verify", "--recompute", "train_own")

    (own / "more.sh").write_text("true; true")
    assert "more.sh changed" in cli("status")
    own.change(gans={"mine": {"env": {"KEY": "made-up-other"}}})
    assert "gans.mine.env.KEY" in (said := cli("status")) and "made-up" not in said


@pytest.mark.slow
def test_it_runs_as_a_generator_as_a_control_and_in_the_skew_sweep(own):
    skew = {"question": "hair", "minority": "long", "gan": "mine", "skew": {"shares": [0.2, 0.5]}}
    own.change(experiments=skew, samples={"count": 100})
    own.run("imaganation", "run", "--retries", 1)
    rows = pd.read_csv(own / "results/comparison.csv").query(
        "generator == 'mine' and source == 'probe'"
    )
    assert (rows["difference"].abs() < 1e-9).all() and set(rows["rests_on"].dropna()) == {
        "controls"
    }
    assert len(pd.read_csv(own / "results/experiments/skew_contrasts.csv")) == 1
    assert "the authors&#39; own code" in (own / "results/report.html").read_text()
    own.run("imaganation", "verify")
