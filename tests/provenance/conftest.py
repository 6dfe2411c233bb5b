import pytest

from tests.provenance.support import copy_of


@pytest.fixture
def here(finished, tmp_path, monkeypatch):
    """A copy of the finished study, as the current folder."""
    study = copy_of(finished, tmp_path / "study")
    monkeypatch.chdir(study.folder)
    return study
