"""No command replaces a file that it did not write."""

from pathlib import Path

import pytest

from imaganation import InputError
from imaganation.config.tone import LensSettings
from imaganation.demo.portraits_studies import draw_lens
from imaganation.outputs import own_output
from tests.provenance.support import cli, files_in, holding


def write(folder, owner="tone", inputs=(), **files):
    with own_output(folder, owner, inputs=inputs) as draft:
        for name, text in files.items():
            (draft / name).write_text(text)


def visible(folder):
    return {p.name: p.read_text() for p in folder.iterdir() if not p.name.startswith(".")}


def test_a_second_run_replaces_the_first_whole_and_leaves_the_users_files(tmp_path):
    (tmp_path / "notes").write_text("mine")
    write(tmp_path, a="1", b="1")
    write(tmp_path, a="2", c="2")
    assert visible(tmp_path) == {"notes": "mine", "a": "2", "c": "2"}


@pytest.mark.parametrize(
    "whose", ["the user's", "edited", "another command's", "an input", "a link"]
)
def test_any_other_file_stops_the_command_before_anything_changes(tmp_path, whose):
    write(tmp_path, a="1")
    if whose != "the user's":
        write(tmp_path, "audit" if whose == "another command's" else "tone", b="1")
    if whose in ("the user's", "edited"):
        (tmp_path / "b").write_text("mine")
    if whose == "a link":
        (tmp_path / "b").rename(tmp_path / "c")
        (tmp_path / "b").symlink_to("c")
    before = visible(tmp_path)
    with pytest.raises(InputError, match="b would be replaced"):
        write(tmp_path, inputs=[tmp_path / "b"] * (whose == "an input"), a="2", b="2")
    assert visible(tmp_path) == before


def test_a_failed_run_keeps_the_last_output_and_a_run_beside_another_is_refused(tmp_path):
    write(tmp_path, a="1")
    with pytest.raises(InputError, match="another `imaganation tone` is writing"):  # noqa: SIM117
        with own_output(tmp_path, "tone") as draft:
            (draft / "a").write_text("2")
            write(tmp_path, a="3")
    assert visible(tmp_path) == {"a": "1"}


@pytest.fixture
def inputs(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    draw_lens(LensSettings(drawn="none", count=3), tmp_path)
    for number, path in enumerate(sorted(tmp_path.rglob("*.png"))):
        path.rename(path.with_stem(f"Sitter {number % 3}"))
    Path("labels.csv").write_text("file,hair\nSitter 0,long\nSitter 1,short\n")
    Path("votes.csv").write_text("image,rater,answer\na,r,long\n")


@pytest.mark.parametrize(
    ("command", "file"),
    [
        ("tone before after --out out --names", "pairs.csv"),
        ("tone before after --out out", "effects.csv"),
        ("audit before after --metadata labels.csv --attribute hair --out out", "comparison.csv"),
        ("faces before --out out/crops.parquet", "crops.parquet"),
        ("faces before --out out/crops.parquet", "crops.outcomes.parquet"),
        ("votes votes.csv --out out/labels.csv", "labels.csv"),
        ("crawl demo:sciences?people=4 --out out/set.parquet", "set.parquet"),
    ],
)
def test_each_command_refuses_to_write_over_a_users_file(inputs, command, file):
    Path("out").mkdir()
    Path("out", file).write_text("mine")
    assert f"{file} would be replaced" in cli(*command.split(), status=1)
    assert visible(Path("out")) == {file: "mine"}


def test_the_tone_report_shows_faces_and_names_only_when_asked(inputs):
    Path("after/Sitter 2.png").unlink()
    secrets = ["Sitter", "data:image"]
    cli("tone", "before", "after", "--out", "out", "--faces")
    assert all(holding("out", [secret]).count(Path("out/report.html")) for secret in secrets)
    cli("tone", "before", "after", "--out", "out", "--names")
    assert not Path("out/pairs.csv").stat().st_mode & 0o077
    assert {path.name for path in holding("out", secrets)} == {"pairs.csv", "unmatched.csv"}
    cli("tone", "before", "after", "--out", "out")
    assert files_in("out/figures") and holding("out", secrets) == []
