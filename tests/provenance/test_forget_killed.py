"""A `forget` that is killed before any one of its changes to the disk can be finished."""

import os
import shutil
import sys
from contextlib import chdir
from itertools import count
from pathlib import Path

import pytest

from imaganation.labels.people.archive import archive_design
from tests.provenance.support import cli, files_in, holding
from tests.provenance.test_forget import Person


def killed_at(moment, *arguments):
    """Whether the command was cut short. Of the files that go, one in 40 counts."""
    if pid := os.fork():
        status = os.waitstatus_to_exitcode(os.waitpid(pid, 0)[1])
        assert status in (0, 9)
        return status == 9
    changes, removals = count(), count()

    def hook(event, arguments):
        counts = event == "os.rename" or (event == "os.remove" and next(removals) % 40 == 0)
        if counts and next(changes) == moment:
            os._exit(9)

    try:
        sys.addaudithook(hook)
        cli(*arguments)
        os._exit(0)
    finally:
        os._exit(1)


def state():
    """Records hold the time of the amendment, and are checked by `verify`."""
    files = (f for name in ("results", "private", "votes") for f in files_in(name))
    return {file: file.name == "provenance.json" or file.read_bytes() for file in files}


@pytest.mark.filterwarnings("ignore:.*fork")
@pytest.mark.parametrize("step", [7, pytest.param(1, marks=pytest.mark.slow)])
def test_a_second_try_ends_as_an_undisturbed_one(here, tmp_path, step):
    person = Person()
    archive_design(Path("results/rating"), Path("votes"))
    with chdir(shutil.copytree(here.folder, tmp_path / "whole")):
        cli("forget", person.profile)
        expected, problems = state(), cli("verify", status=1).splitlines()[-1]
    for moment in count(0, step):
        with chdir(shutil.copytree(here.folder, tmp_path / "killed")):
            if not killed_at(moment, "forget", person.profile):
                break
            if Path("exclusions.tsv").exists():
                assert "an earlier `forget` was interrupted" in cli("verify", status=1)
            assert f"Forgot {person.id}" in cli("forget", person.profile)
            assert state() == expected, moment
            assert holding(Path(), person.traces) == []
            assert cli("verify", status=1).splitlines()[-1] == problems
        shutil.rmtree(tmp_path / "killed")
    assert moment > 20
