import pytest

from tests.provenance.support import copy_of


@pytest.fixture(autouse=True)
def own_cache(tmp_path, monkeypatch):
    """`forget` also erases from the user's cache."""
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / "user-cache"))


@pytest.fixture
def here(finished, tmp_path, monkeypatch):
    """A copy of the finished study, as the current folder."""
    study = copy_of(finished, tmp_path / "study")
    monkeypatch.chdir(study.folder)
    return study
