"""`imaganation crawl`, and the made-up university."""

from pathlib import Path

import pytest
from click.testing import CliRunner

from imaganation.cli import main
from imaganation.demo.site import serve_demo, serve_folder
from imaganation.imageset import read_index, read_info
from tests.crawl.web import cards, ids, page, photo

CONFIG = """
images: {sites: sites.tsv}
crawl: {skip: [skipped], retries: 0}
gans: {dcgan: {seeds: [1]}}
questions: {hair: {text: "Long or short?", answers: [long, short]}}
"""


@pytest.fixture
def run(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    return lambda *arguments: CliRunner().invoke(main, ["crawl", *arguments])


@pytest.mark.parametrize("school", ["engineering", "computing", "sciences"])
def test_each_demo_school_gives_its_people_and_no_visitor(crawl, school):
    with serve_demo(f"demo:{school}?people=26") as site:
        found = crawl(site.url)
    assert found.ids == sorted(site.truth["id"])
    assert found.summary["dropped"] == {"placeholder": 3}


def test_a_served_folder_keeps_its_file_names(crawl, tmp_path):
    files = [tmp_path / name for name in ("a b.png", "é#1.png", "c.PNG")]
    for number, file in enumerate(files):
        file.write_bytes(photo(number))
    with serve_folder(files) as url:
        found = crawl(url)
    assert found.ids == ids(range(3))
    names = {origin.rpartition("/")[2] for origin in found.private.origin}
    assert names == {"a%20b.png", "%C3%A9%231.png", "c.PNG"}


def test_a_demo_crawl_is_marked_as_drawn(run):
    result = run("demo:sciences?people=3", "--out", "set.parquet")
    assert "3 drawn portraits of 6 people" in result.output
    assert read_info(Path("set.parquet")) == {"drawn": True}


def test_options_reach_the_crawl(run, web):
    web["/people/"] = page(cards([1, 2]) + '<a href="?page=2">Next</a>')
    options = ["--max-pages", "1", "--contact", "study@example.edu"]
    result = run(f"{web.origin}/people/", "--out", "new/set.parquet", *options)
    assert "warning: It has more pages than the limit of 1" in result.output
    assert list(read_index(Path("new/set.parquet")).id) == ids([1, 2])
    assert all("study@example.edu" in hit.headers["User-Agent"] for hit in web.hits)


def test_progress_names_no_page(web, crawl, capsys, monkeypatch):
    monkeypatch.setattr("imaganation.crawl.net.fetch.PROGRESS_SECONDS", -1)
    web["/people/"] = page(cards([1, 2]))
    crawl()
    assert capsys.readouterr().err.splitlines() == [f"127.0.0.1: {n} replies" for n in (1, 2, 3, 4)]


def test_a_check_previews_each_site_and_writes_nothing(run, web, tmp_path):
    for n in range(6):
        onward = f'<a href="?page={n + 1}">Next</a>'
        web[f"/people/?page={n}"] = page(cards(range(4 * n, 4 * n + 4)) + onward)
    paths = {"dead": "/gone/", "good": "/people/?page=0", "skipped": "/never/"}
    rows = "".join(f"{name}\t{web.origin}{path}\n" for name, path in paths.items())
    Path("sites.tsv").write_text(f"name\turl\n{rows}")
    Path("config.yaml").write_text(CONFIG)
    result = run("--check")
    assert result.exit_code == 1
    assert "dead: failed: its first page gave: HTTP 404." in result.output
    assert "good: 12 people on 3 list pages, and the list goes on. Of 5 tried, 5" in result.output
    assert "`crawl.skip` to [skipped, dead]" in result.output
    assert "/never/" not in web.paths
    assert sum("/img/" in path for path in web.paths) == 5
    assert {file.name for file in tmp_path.iterdir()} == {"sites.tsv", "config.yaml"}


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ([], "Give a URL"),
        (["https://a.example/"], "Give --out SET"),
        (["https://a.example/", "--check"], "needs a contact address"),
        (["demo:a?people=1", "--check", "--contact", "a@b.edu\nX: 1"], "no e-mail address"),
        (["demo:a?people=1", "--check", "--photos", "div >"], "is no CSS selector"),
        (["demo:a?people=0", "--check"], "is not a demo site"),
    ],
)
def test_bad_arguments(run, arguments, message):
    result = run(*arguments)
    assert result.exit_code != 0
    assert message in result.output
