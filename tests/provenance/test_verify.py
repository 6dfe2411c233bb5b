import json
import shutil
from importlib.metadata import version
from pathlib import Path

import pytest

from imaganation import __version__
from imaganation.engine.layout import MANIFEST, RECORD
from imaganation.engine.plan import Plan, Step
from imaganation.engine.record import Clock, is_private, read_record, save_record, write_record
from imaganation.files import file_sha256
from tests.provenance.support import cast_votes, cli, files_in, flip_a_byte, rerecord, step


def named(output):
    return {Path(line.partition(": ")[0]) for line in output.splitlines()}


def results_of_steps():
    """Every published step's output, and every copy under a stable name."""
    plan = Plan.read(MANIFEST)
    made = [
        Path(s / n) for s in plan.steps.values() for n in read_record(Path(s.folder))["outputs"]
    ]
    copies = map(Path, plan.marker.read_text().splitlines())
    return made + [copy for copy in copies if not is_private(copy)]


def test_a_moved_study_verifies_from_inside_and_outside(here, monkeypatch):
    assert "Verified" in cli("verify")
    monkeypatch.chdir(here.folder.parent)
    assert "Verified" in cli("verify", here.folder.name)
    assert "config.yaml" in cli("verify", status=1)


def test_a_record_says_what_went_in_and_where_it_ran(here, monkeypatch, tmp_path):
    record, real = read_record(step("gans/dcgan/seed-2")), step("images/real") / "images.parquet"
    assert record["inputs"] == {str(real): file_sha256(real)}
    assert (record["seed"], record["imaganation"]) == (2, __version__)
    assert record["step"]["settings"]["gans.dcgan"]["batch"] == 8
    assert len(record["step"]["code"]) == 64
    assert record["packages"]["torch"] == version("torch")
    assert record["device"]["cpu"] and record["device"]["threads"] >= 1

    monkeypatch.setenv("SLURM_JOB_ID", "4711")
    write_record(Step(**read_record(step("labels/design"))["step"]), tmp_path / "out", Clock.now())
    again = read_record(tmp_path / "out")
    assert (again["slurm_job_id"], again["seed"]) == ("4711", 0)


@pytest.mark.parametrize("damage", [flip_a_byte, Path.unlink])
def test_every_damaged_result_is_named(here, damage):
    files = results_of_steps()
    assert {".pt", ".parquet", ".csv", ".html", ".json", ".png"} <= {p.suffix for p in files}
    for path in files:
        damage(path)
    assert set(files) <= named(cli("verify", status=1))


@pytest.mark.parametrize("damage", [flip_a_byte, Path.unlink])
def test_every_damaged_record_is_named(here, damage):
    records = [Path(folder, RECORD) for folder in json.loads(MANIFEST.read_text())["records"]]
    for path in records:
        damage(path)
    assert set(records) <= named(cli("verify", status=1))


def test_one_fault_at_a_time_gives_one_problem(here):
    private = step("crawls/sciences") / "images.private.parquet"
    weights = step("gans/dcgan/seed-1") / "weights.pt"
    for path in MANIFEST, Plan.read(MANIFEST).marker, private, weights:
        sound = path.read_bytes()
        flip_a_byte(path)
        output = cli("verify", status=1)
        assert f"{path}: " in output and "Error: 1 problem in" in output
        path.write_bytes(sound)
    MANIFEST.write_text(MANIFEST.read_text().replace('"alpha": 0.05', '"alpha": 0.06'))
    assert f"{MANIFEST}: edited" in cli("verify", status=1)


def test_an_edited_table_and_an_added_one_are_named(here):
    table = Path("results/comparison.csv")
    table.write_text(table.read_text().replace("dcgan", "DCGAN", 1))
    added = [Path("results/tables/mine.csv"), step("stats/comparison") / "mine.csv"]
    for path in added:
        path.write_text("p\n0.04\n")
    output = cli("verify", status=1)
    assert {table, *added} <= named(output) and "3 problems" in output


def test_an_edit_shows_even_if_its_record_is_made_to_agree(here):
    labels = step("labels/merged") / "labels.parquet"
    shutil.copyfile(step("labels/people") / "labels.parquet", labels)
    rerecord(labels)
    output = cli("verify", status=1)
    assert f"{labels.parent / RECORD}: not the record that" in output
    assert f"{step('stats/comparison')}: stale, made from another version of {labels}" in output


def test_a_record_whose_settings_were_changed_does_not_give_its_key(here):
    folder = step("gans/dcgan/seed-1")
    record = read_record(folder)
    record["step"]["keyed"]["gans.dcgan"]["images_shown"] = 10**6
    save_record(folder, record)
    assert f"{folder / RECORD}: its settings do not give" in cli("verify", status=1)


def test_results_are_stale_after_a_change_of_config_or_votes(here):
    Path("strict.yaml").write_text("stats: {alpha: 0.01}")
    output = cli("verify", "--configfile", "strict.yaml", status=1)
    assert "results/report.html: stale" in output
    assert "results/stats/comparison: stale (stats.alpha: 0.05 → 0.01" in output
    assert "results/gans" not in output
    cast_votes(here.folder, ["ada"])
    assert "results/labels/people: stale (votes/ada.csv is new)" in cli("verify", status=1)


def test_verifying_changes_no_result(here):
    before = {path: path.stat().st_mtime_ns for path in files_in("results")}
    cli("verify")
    assert before == {path: path.stat().st_mtime_ns for path in files_in("results")}


def test_a_study_that_never_ran_and_a_later_releases_record_are_explained(here):
    folder = step("labels/merged")
    save_record(folder, read_record(folder) | {"format": 99})
    assert "Upgrade imaganation" in cli("verify", status=1)
    shutil.rmtree("results")
    assert "`dvc pull` fetches it" in cli("verify", status=1)


def test_a_progan_that_the_first_release_trained_on_a_gpu_fails(here):
    weights = step("gans/dcgan/seed-1") / "weights.pt"
    record = read_record(weights.parent)
    record["step"]["settings"]["gans.dcgan"]["model"] = "progan"
    for format, gpu in (1, None), (2, "A100"), (1, "A100"):
        rerecord(
            weights, step=record["step"], format=format, device=record["device"] | {"gpu": gpu}
        )
        assert ("wrong gradients" in cli("verify", status=1)) == ((format, gpu) == (1, "A100"))


def test_every_published_file_is_covered_private_or_not(here):
    [marker] = Path("results/current").iterdir()
    published = list(map(Path, marker.read_text().splitlines()))
    assert Path("results/labels.private.csv") in published
    private = [file for file in files_in("results") if is_private(file)]
    for file in (files := {*published, *private}):
        flip_a_byte(file)
    said = cli("verify", status=1)
    assert [file for file in files if f"{file}: " not in said] == []


def test_a_private_copy_that_a_pull_left_behind_is_published_again(here):
    Path("results/labels.private.csv").write_text("an earlier run's")
    assert "a run will only publish it" in cli("status")


def test_only_its_owner_may_read_what_a_study_holds_of_people(finished):
    folders = ["results", "votes", "cache", "private", "logs", ".imaganation", ".dvc/cache"]
    files = [*finished.folder.glob("results/**/*.parquet"), *finished.folder.rglob("*.private.*")]
    for path in [*(finished / name for name in folders), *files]:
        assert not path.stat().st_mode & 0o077, path
