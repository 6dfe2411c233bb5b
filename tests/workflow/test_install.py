"""The package outside the checkout: a new environment, `init`, `run`, and the same report."""

import shutil
import site
import subprocess
import sys
from pathlib import Path

import pytest

from tests.conftest import ROOT
from tests.studies import BIN, Study


def install(tmp_path, *requirement):
    """A new environment that has imaganation from `requirement`, and this one's libraries.

    Borrowing them saves gigabytes. A path in a .pth file is not searched for further .pth
    files, so the checkout's editable install is not borrowed with them.
    """
    home = tmp_path / "environment"
    subprocess.run([sys.executable, "-m", "venv", "--without-pip", home], check=True)
    [packages] = home.glob("lib/*/site-packages")
    (packages / "libraries.pth").write_text(site.getsitepackages()[0])
    options = ["--python", home / "bin/python", "--no-deps", "--no-build-isolation", "--no-cache"]
    subprocess.run([BIN / "uv", "pip", "install", *options, *requirement], check=True)
    study = Study(tmp_path / "study", home / "bin").init()
    where = study.run("python", "-c", "import imaganation; print(imaganation.__file__)")
    assert Path(where.strip()).is_relative_to(packages)
    return study


def assert_same_results(study, finished):
    assert "results/report.html" in study.run("imaganation", "run")
    tables = [p.relative_to(finished.folder) for p in (finished / "results/tables").glob("*.csv")]
    assert tables
    for name in ["results/report.html", "results/comparison.csv", "results/labels.csv", *tables]:
        assert (study / name).read_bytes() == (finished / name).read_bytes(), name


@pytest.fixture
def from_a_wheel(tmp_path):
    build = [sys.executable, "-m", "hatchling", "build", "-t", "wheel", "-d", tmp_path]
    subprocess.run(build, cwd=ROOT, check=True)
    return install(tmp_path, *tmp_path.glob("*.whl"))


def test_a_wheel_accepts_the_checkouts_results_and_draws_the_same_report(from_a_wheel, finished):
    """A step's key holds its code and templates, so one that the wheel lacked would be rerun."""
    study = from_a_wheel
    for name in "results", "private":
        shutil.copytree(finished / name, study / name, dirs_exist_ok=True)
    assert "Nothing to do" in study.run("imaganation", "status")
    shutil.rmtree(study / "results/report")
    (study / "results/report.html").unlink()
    assert_same_results(study, finished)


@pytest.mark.slow
def test_from_a_wheel(from_a_wheel, finished):
    assert_same_results(from_a_wheel, finished)


@pytest.mark.slow
def test_from_a_git_url(finished, tmp_path):
    clone = tmp_path / "clone"
    tracked = subprocess.check_output(["git", "ls-files"], cwd=ROOT, text=True).splitlines()
    for name in tracked:
        (clone / name).parent.mkdir(parents=True, exist_ok=True)
        shutil.copy(ROOT / name, clone / name)
    author = ["-c", "user.name=test", "-c", "user.email=test@example.org"]
    for command in ["init", "-q"], ["add", "-f", "."], [*author, "commit", "-qm", "All"]:
        subprocess.run(["git", *command], cwd=clone, check=True)
    assert_same_results(install(tmp_path, f"imaganation @ git+{clone.as_uri()}"), finished)
