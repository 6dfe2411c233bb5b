import csv

import pytest
from click.testing import CliRunner

from imaganation.cli import main
from tests.people.support import Rating


@pytest.fixture
def rating(tmp_path):
    return Rating(tmp_path)


@pytest.fixture
def cli():
    return lambda *args: CliRunner().invoke(main, list(map(str, args)), catch_exceptions=False)


@pytest.fixture
def merged(cli, tmp_path):
    """Run `imaganation votes`, and return its rows as image -> (label, votes)."""

    def run(*args):
        result = cli("votes", *args, "--out", tmp_path / "labels.csv")
        assert result.exit_code == 0, result.output
        with (tmp_path / "labels.csv").open() as file:
            return {row["image"]: (row["label"], int(row["votes"])) for row in csv.DictReader(file)}

    return run
