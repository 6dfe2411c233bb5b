"""File systems without flock, DVC's links, and `ulimit -v`."""

import errno
import os
import subprocess
import sys
from pathlib import Path

import pytest

from imaganation import locking
from imaganation.labels.services.cache import open_replies

HOLD = """
import os, socket, sys
from pathlib import Path
socket.gethostname = lambda: "another-node"
from imaganation import locking
locking.has_flock, locking.LEASE_SECONDS = lambda folder: False, 1.0
lock = locking.lock_on(Path(sys.argv[1]))
lock.acquire()
print(flush=True)
sys.stdin.read()
"""


def test_without_flock_a_lock_lasts_as_long_as_its_holder(tmp_path, monkeypatch):
    def refuse(*_):
        raise OSError(errno.ENOSYS, "Function not implemented")

    monkeypatch.setattr("fcntl.flock", refuse)
    monkeypatch.setattr(locking, "LEASE_SECONDS", 1.0)
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
    with subprocess.Popen([sys.executable, "-c", HOLD, tmp_path / "a.lock"], **pipes) as holder:
        holder.stdout.readline()
        assert (tmp_path / "a.lock").exists()
        holder.kill()
    assert (tmp_path / "a.lock").exists()
    with locking.lock_on(tmp_path / "a.lock", timeout=60) as lock:
        assert lock.is_locked


@pytest.mark.parametrize("link", [os.link, os.symlink])
def test_a_database_that_dvc_linked_is_written_and_its_cache_is_not(tmp_path, link):
    with open_replies(tmp_path, "paid", {}) as replies:
        replies.add("a", 1)
    cached = (file := tmp_path / "services/paid.sqlite").rename(tmp_path / "object")
    cached.chmod(0o444)
    link(cached, file)
    before = cached.read_bytes()
    with open_replies(tmp_path, "paid", {}) as replies:
        replies.add("b", 2)
        assert dict(replies.all()) == {"a": 1, "b": 2}
    assert cached.read_bytes() == before


@pytest.mark.parametrize(("option", "drawn"), [("-v", False), ("-S -v", True)])
def test_a_report_is_written_under_a_limit_on_address_space(tmp_path, option, drawn):
    code = """
import altair as alt, pathlib
from imaganation.report import Figure, Section, write_page
chart = alt.Chart({"values": [{}]}).mark_point()
write_page("A", [Section("B", [Figure("c", "D", chart)])], pathlib.Path())
"""
    script = f'ulimit {option} 16000000; exec "$0" -c "$1"'
    subprocess.run(["bash", "-c", script, sys.executable, code], cwd=tmp_path, check=True)
    page = Path(tmp_path, "report.html").read_text()
    assert ("<svg" in page, "ulimit -v" in page) == (drawn, not drawn)
