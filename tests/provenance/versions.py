"""Real git and DVC around a study."""

from contextlib import contextmanager

import pytest

from tests.provenance.support import hashes_in
from tests.studies import Study


@contextmanager
def isolated(home):
    """Keep git and DVC away from the settings and caches of whoever runs the tests."""
    with pytest.MonkeyPatch.context() as patch:
        for role in "AUTHOR", "COMMITTER":
            patch.setenv(f"GIT_{role}_NAME", "Tests")
            patch.setenv(f"GIT_{role}_EMAIL", "tests@example.org")
        for name in "SITE_CACHE", "GLOBAL_CONFIG", "SYSTEM_CONFIG":
            patch.setenv(f"DVC_{name}_DIR", str(home / name.lower()))
        patch.setenv("GIT_CONFIG_GLOBAL", str(home / "gitconfig"))
        patch.setenv("no_proxy", "127.0.0.1")
        yield


def commit(study, message):
    study.run("git", "add", "-A")
    study.run("git", "commit", "-m", message)


def clone(study, folder):
    study.run("git", "clone", ".", folder)
    return Study(folder)


def data_of(study):
    return hashes_in(study.folder, "results", "votes", "cache")
