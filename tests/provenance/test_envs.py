import ast
import os
import re
import runpy
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
import yaml

from imaganation.provenance.record import read_record
from imaganation.provenance.tolerance import is_repeatable
from imaganation.study.layout import PLAN_VARIABLE, WORKFLOW, script_of
from imaganation.study.steps import Plan, Step
from tests.conftest import ROOT
from tests.provenance.support import step
from tests.studies import require_programs

ONLY_DECLARED = Path(__file__).with_name("only_declared.py")
NAMES = sorted(path.stem for path in (ROOT / "envs").glob("*.yaml"))


def environments():
    """The environment of each script that a rule runs."""
    found = {}
    for path in (WORKFLOW / "rules").glob("*.smk"):
        for rule in re.split(r"^(?:use )?rule ", path.read_text(), flags=re.MULTILINE):
            if script := re.search(r'study\.script\("(\w+)"\)', rule):
                declared = re.search(r'conda:\s+"\.\./envs/(\w+)\.yaml"', rule)
                assert declared, f"{path.name}: the rule for {script[1]} names no environment"
                found[script[1]] = declared[1]
    return found


def pins_of(name):
    content = yaml.safe_load((ROOT / "envs" / f"{name}.yaml").read_text())
    assert content["channels"] == ["conda-forge"]
    return dict(
        re.match(r"(\S+)==(\S+)", pin).groups() for pin in content["dependencies"][-1]["pip"]
    )


def run_in(name, *arguments, env=None):
    command = [sys.executable, ONLY_DECLARED, WORKFLOW / "envs" / f"{name}.yaml", *arguments]
    return subprocess.run(command, env=os.environ | (env or {}), capture_output=True, text=True)


@pytest.mark.parametrize("name", NAMES)
def test_an_environment_agrees_with_the_lock(name):
    locked = (ROOT / "requirements/lock.txt").read_text() + (ROOT / "Makefile").read_text()
    pins = pins_of(name).items()
    assert len(pins) > 20 and pins <= set(re.findall(r"(\S+)==(\S+)", locked))
    written = runpy.run_path(str(ROOT / "envs/update.py"))["environment"](name)
    assert (ROOT / "envs" / f"{name}.yaml").read_text() == written, "run `python envs/update.py`"


@pytest.mark.parametrize("name", NAMES)
def test_an_environment_holds_what_its_scripts_import(name, tmp_path):
    declared = environments()
    assert declared.keys() == {path.stem for path in (WORKFLOW / "scripts").glob("*.py")}
    trees = (ast.parse(script_of(rule).read_text()) for rule in declared if declared[rule] == name)
    nodes = (node for tree in trees for node in ast.walk(tree) if isinstance(node, ast.ImportFrom))
    script = tmp_path / "imports.py"
    script.write_text("\n".join([*map(ast.unparse, nodes), "print('imported')", "import dvc"]))
    done = run_in(name, script)
    assert done.stdout == "imported\n", done.stderr
    assert "No module named 'dvc'" in done.stderr


@pytest.mark.slow
def test_every_rule_gives_the_same_bytes_with_only_its_environments_libraries(here, tmp_path):
    plan, declared = Plan.read(Path("results/manifest.json")), environments()
    for rule, one in {one.rule: one for one in plan.steps.values()}.items():
        record, out = read_record(Path(one.folder)), tmp_path / rule
        Plan({one.key: Step(**record["step"])}).write(tmp_path / "plan.json")
        env = {PLAN_VARIABLE: str(tmp_path / "plan.json")}
        env["OMP_NUM_THREADS"] = str(record["device"]["threads"])
        done = run_in(declared[rule], script_of(rule), one.key, out, env=env)
        assert done.returncode == 0, done.stderr
        different = read_record(out)["outputs"].items() ^ record["outputs"].items()
        assert not [name for name, _ in different if is_repeatable(name)], rule


@pytest.mark.slow
def test_a_job_under_conda_gives_the_same_bytes(here, tmp_path):
    require_programs(*[] if shutil.which("conda") else ["conda"])
    folder = step("stats/comparison")
    before = read_record(folder)
    shutil.rmtree(folder)
    options = ["--software-deployment-method", "conda", "--conda-prefix", tmp_path / "envs"]
    here.run("snakemake", "all_stats", "--cores", "1", *options)
    after = read_record(folder)
    assert after["outputs"] == before["outputs"]
    assert "snakemake" in before["packages"] and "snakemake" not in after["packages"]
    assert pins_of("tables").items() <= after["packages"].items()
