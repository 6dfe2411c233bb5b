"""`imaganation annotate` as a process: many raters at once, and being killed."""

import os
import socket
import sqlite3
import subprocess
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing

import httpx
import pytest

from imaganation.imageset import pixel_hash
from tests.people.support import answer_to, picture_in


def rate(url, rater, acknowledged, start=None):
    """Rate one batch over HTTP, noting each vote once the server has acknowledged it."""
    # verify=False only spares each client from loading certificates that it will not use.
    with httpx.Client(base_url=url, timeout=120, trust_env=False, verify=False) as client:
        link = f"/?PROLIFIC_PID={rater}&SESSION_ID=of-{rater}"
        client.get(link)
        if start:
            start.wait()
        page = client.post(link, data={"consent": "on"}, follow_redirects=True)
        while "<img" in page.text:
            answer = answer_to(page.text)
            reply = client.post(page.url, data={"answer": answer})
            assert reply.status_code == 303
            acknowledged.add((rater, pixel_hash(picture_in(page.text)), answer))
            page = client.send(reply.next_request)
        if "Hand in" in page.text:
            page = client.post(page.url, follow_redirects=True)
        assert "Thank you</h1>" in page.text


def stored(rating):
    with closing(sqlite3.connect(rating.votes / "page.sqlite")) as database:
        assert database.execute("PRAGMA integrity_check").fetchall() == [("ok",)]
        query = "SELECT rater, image, answer FROM items JOIN seats ON id = seat WHERE answer > ''"
        return set(database.execute(query))


@pytest.mark.slow
def test_a_hundred_raters_at_once_lose_no_vote_and_overfill_no_batch(rating, cli, monkeypatch):
    rating.plan(raters=35, real_raters=30)
    acknowledged, start = set(), threading.Barrier(100, timeout=120)
    with rating.serving() as server, ThreadPoolExecutor(100) as pool:
        assert server.url.startswith("http://127.0.0.1:")
        list(pool.map(lambda n: rate(server.url, f"p{n}", acknowledged, start), range(100)))
    assert server.returncode == 0
    assert len(acknowledged) == 600 and stored(rating) == acknowledged
    assert len(rating.collect()) == 400 and rating.summary["missing_votes"] == 0
    monkeypatch.chdir(rating.folder)
    assert cli("annotate", "--raters").output.count(",valid,1") == 100


def test_acknowledged_votes_survive_kill_9_and_raters_resume(rating):
    rating.plan(real_images=20, images_per_seed=20)
    acknowledged = set()
    with rating.serving() as server, ThreadPoolExecutor(6) as pool:
        raters = [pool.submit(rate, server.url, f"p{n}", acknowledged) for n in range(6)]
        while len(acknowledged) < 40 and not all(rater.done() for rater in raters):
            time.sleep(0.001)
        server.kill()
    assert any(isinstance(rater.exception(), httpx.TransportError) for rater in raters)
    assert len(acknowledged) >= 40 and acknowledged <= stored(rating)
    with rating.serving() as server:
        for number in range(6):
            rate(server.url, f"p{number}", set())
    assert len(rating.collect()) == 120


@pytest.mark.parametrize("fault", ["Cannot listen", "`imaganation run` makes it"])
def test_a_taken_port_or_missing_design_gets_a_message(rating, cli, monkeypatch, fault):
    rating.plan()
    monkeypatch.chdir(rating.folder)
    design = "results/rating" if fault == "Cannot listen" else "nowhere"
    with socket.create_server(("127.0.0.1", 0)) as taken:
        result = cli("annotate", "--port", taken.getsockname()[1], "--design", design)
    assert result.exit_code == 1 and fault in result.output


def test_only_its_owner_opens_the_page_without_the_invitation(rating):
    rating.plan()
    with rating.serving() as server, httpx.Client(trust_env=False) as client:
        link = server.stdout.readline().split()[-1]
        assert client.get(server.url).status_code == 200
        for proxied in {"X-Forwarded-For": "192.0.2.1"}, {"Host": "rate.example.org"}:
            assert client.get(server.url, headers=proxied).status_code == 403
            assert client.get(f"{link}x", headers=proxied).status_code == 403
            assert client.get(link, headers=proxied).status_code == 200
        if os.geteuid() == 0:
            ask = f"exec 3<>/dev/tcp/127.0.0.1/{httpx.URL(link).port}"
            ask += r"; printf 'GET / HTTP/1.0\r\nHost: localhost\r\n\r\n' >&3; head -1 <&3"
            for user, status in (0, b" 200 "), (65534, b" 403 "):
                assert status in subprocess.check_output(["bash", "-c", ask], user=user, cwd="/")
    with rating.serving() as server:
        assert server.stdout.readline().split("?")[-1].strip() == link.split("?")[-1]
    assert not rating.votes.stat().st_mode & 0o077
