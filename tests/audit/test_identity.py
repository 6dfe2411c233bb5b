"""An audit keeps its own votes and results, wherever its folder goes and whatever is copied."""

import json
import os
import shutil
import stat
import zipfile
from contextlib import chdir
from pathlib import Path

import pandas as pd
import pytest
from PIL import Image

from imaganation.config.load import load_config
from imaganation.engine.stored import intact_records
from imaganation.imageset import read_images
from imaganation.labels.people.page.slots import RaterSlots
from imaganation.study.audit_folder import find_audit
from imaganation.study.entering import in_study
from tests.provenance.support import cli, files_in, holding


def audit(out="audit", samples="samples", *more, status=0):
    options = ["--labels", "labels.csv", "--attribute", "hair", "--out", out]
    return cli("audit", "real", samples, *options, *more, status=status)


def rate(folder, rater="rater-one"):
    """Answer every picture on the rating page, as it was drawn."""
    with in_study(Path(folder), "change"):
        table = pd.read_csv("results/labels.private.csv")
        answers = dict(zip(table["image"], table["hair.your labels"], strict=True))
        slots = RaterSlots(Path("results/rating"), Path("votes"), load_config().people)
        answers |= {image: a for batch in slots.design.batches for image, a in batch.gold.items()}
        token = slots.admit(rater, None)
        for _ in slots.design.batches:
            seat = slots.seat(token)
            for item in seat.items:
                assert slots.picture(item.image).startswith(b"\x89PNG")
                slots.answer(seat, item, answers[item.image])
            slots.finish(seat)
            slots.another(slots.seat(token))


def rated(folder):
    """How many real and generated pictures have people's labels."""
    labels = pd.read_csv(Path(folder, "labels.csv"))
    return (
        labels.groupby("generator")["hair.people"].count().to_dict()
        if "hair.people" in labels
        else {}
    )


@pytest.fixture(scope="module")
def template(people, save, tmp_path_factory):
    root, rows = tmp_path_factory.mktemp("identity"), []
    short = [one for one in people[16:] if one.hair == "short"]
    for name, own in ("real", people[:16]), ("samples", short[:12]), ("other", people[28:38]):
        save(root / name, [one.image for one in own])
        rows += [(f"{name}/{number:03}.png", one.hair) for number, one in enumerate(own)]
    pd.DataFrame(rows, columns=["file", "hair"]).to_csv(root / "labels.csv", index=False)
    return root


@pytest.fixture
def audited(template, tmp_path, monkeypatch):
    """A finished audit, with the user's cache and data in the current folder."""
    shutil.copytree(template, tmp_path, dirs_exist_ok=True)
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / "cache"))
    monkeypatch.setenv("XDG_DATA_HOME", str(tmp_path / "data"))
    monkeypatch.chdir(tmp_path)
    audit()
    return tmp_path


def test_votes_stay_through_a_rename_a_deleted_cache_and_a_deleted_folder(audited):
    rate("audit")
    Path("audit").rename("renamed")
    audit("renamed")
    assert rated("renamed") == {"generator": 12, "real": 16}

    shutil.rmtree("cache")
    assert "imaganation run renamed" in cli("findings", "renamed", status=1)
    assert "rests on people" in cli("run", "renamed")
    assert "Verified" in cli("verify", "renamed")

    shutil.rmtree("renamed")
    audit("renamed")
    assert rated("renamed") == {"generator": 12, "real": 16}


def test_a_copy_keeps_its_results_and_votes_while_the_original_moves_on(audited):
    shutil.copytree("audit", "unrated")
    rate("audit")
    shutil.copytree("audit", "rated")
    audit("audit", "other")

    assert "Verified" in cli("verify", "unrated")
    cli("bundle", "unrated", "--out", "unrated.zip")
    with zipfile.ZipFile("unrated.zip") as bundle:
        assert bundle.read("results/comparison.csv") == Path("unrated/comparison.csv").read_bytes()
    assert Path("unrated/comparison.csv").read_bytes() != Path("audit/comparison.csv").read_bytes()
    assert "  before: " in cli("diff", "unrated", "audit")
    assert "rater-one" not in cli("raters", "unrated") and "rater-one" in cli("raters", "rated")

    cli("raters", "rated", "--drop", "rater-one", "--reason", "a trial")
    assert "Verified" in cli("verify", "audit") and rated("audit")["real"] == 16
    shutil.copytree("audit", "twin")
    cli("raters", "twin", "--withdraw", "rater-one")
    assert holding("data", ["rater-one"]) == []


def test_a_folder_from_another_machine_is_refused_and_never_loses_its_votes(audited, monkeypatch):
    rate("audit")
    cli("run", "audit")
    monkeypatch.setenv("XDG_DATA_HOME", str(audited / "another machine"))
    monkeypatch.setenv("XDG_CACHE_HOME", str(audited / "another machine"))
    assert "rest on votes, which are not at" in cli("verify", "audit", status=1)
    assert "rest on votes, which are not at" in audit(status=1)
    shutil.copytree("data/imaganation/votes", "another machine/imaganation/votes")
    audit()
    assert rated("audit") == {"generator": 12, "real": 16}


def test_a_failed_audit_leaves_the_earlier_one_as_it_was(audited):
    Path("bad.csv").write_text("file,hair\nreal/000.png,long\nreal/000.png,short\n")
    options = ["--labels", "bad.csv", "--attribute", "hair", "--out", "audit"]
    assert "a second label" in cli("audit", "real", "other", *options, status=1)
    assert "Verified" in cli("verify", "audit")


def test_a_vote_follows_its_face_when_it_is_cropped_or_saved_otherwise(audited, template):
    rate("audit")
    before = set(
        pd.read_csv(find_audit(Path("audit")).study / "results/labels.private.csv")["image"]
    )
    Path("real/015.png").unlink()
    Image.open("real/000.png").save("real/000.png", compress_level=1)
    Image.open("real/001.png").resize((150, 150)).save("real/001.png", "JPEG", quality=95)
    audit()
    assert rated("audit") == {"generator": 12, "real": 15}

    shutil.rmtree("cache")
    Image.open("real/000.png").save("real/000.png", compress_level=6)
    shutil.copyfile(template / "real/001.png", "real/001.png")
    Path("smaller.yaml").write_text("faces: {size: 48, zoom: 1.1}")
    audit("audit", "samples", "--configfile", "smaller.yaml")
    after = pd.read_csv(find_audit(Path("audit")).study / "results/labels.private.csv")
    assert not before & set(after["image"]) and rated("audit") == {"generator": 12, "real": 15}
    assert after["hair.people"].equals(after["hair.your labels"])
    assert "27 of 27 votes are in" in cli("raters", "audit")


def test_every_command_of_a_study_works_on_an_audit(audited):
    votes = pd.read_csv("labels.csv").query("~file.str.startswith('other')")
    votes.rename(columns={"hair": "answer"}).assign(rater="second").to_csv("v.csv", index=False)
    assert "audit that they are for" in cli("import-votes", "v.csv", status=2)
    assert not Path("votes").exists()
    assert "Nothing to do" in cli("status", "audit")
    assert "Added" in cli("import-votes", "v.csv", "audit")
    assert "nothing new" in cli("import-votes", "v.csv", "--votes", "audit/votes")
    with chdir("audit"):
        assert "v.csv is new" in cli("status")
        assert "rests on people" in cli("run")
        assert "rests on people" in cli("findings")
        assert "unused results" in cli("clean") and "Raters:" in cli("plan")
        assert "DVC does not version an audit" in cli("merge", status=2)
    cli("tasks", "label-studio", "audit", "--out", "tasks")
    assert len(list(Path("tasks/images").iterdir())) >= 24
    alias = pd.read_csv("audit/labels.csv")["id"][0]
    assert "hair, people" in cli("trace", alias, "audit")
    cli("clean", "audit", "--delete")
    assert "Verified" in cli("verify", "audit")

    Path("audit/votes").mkdir()
    shutil.copyfile("v.csv", "audit/votes/more.csv")
    assert "imaganation import-votes FILE" in audit(status=1)


def test_forgetting_in_an_audit_reaches_its_copies_and_other_audits(audited):
    rate("audit")
    shutil.copytree("audit", "copy")
    audit("second", "other", "--cache", "own cache")
    with in_study(Path("audit"), "results"):
        id = pd.read_csv("results/labels.private.csv").query("file == '003.png'")["id"].iloc[0]
        real = next(Path("results/images/evened/real").glob("*/images.parquet"))
        crop = next(entry.data for entry in read_images(real) if entry.id == id)
    assert holding("cache", [crop]) and holding("own cache", [id])

    said = cli("forget", id, "audit", status=1)
    assert f"remains in {audited}/real/003.png" in said and "another audit too" in said

    kept = [
        file for folder in ("cache", "own cache", "data") for file in holding(folder, [id, crop])
    ]
    assert {file.name for file in kept} == {"exclusions.tsv"}
    assert "Your own file" in cli("forget", "real/003.png", "audit")
    shutil.rmtree("cache")
    for folder in "audit", "copy", "second":
        cli("run", folder)
        assert pd.read_csv(f"{folder}/labels.csv")["generator"].value_counts()["real"] == 15


def test_faces_names_and_votes_are_their_owners_alone_and_only_the_cache_has_faces(audited):
    rate("audit")
    Path("rated/images").mkdir(parents=True)
    shutil.copyfile("real/000.png", "rated/images/face.png")
    Path("rated/v.csv").write_text("image,rater,answer\nface.png,third,long\n")
    cli("import-votes", "rated", "audit")
    audit("audit", "samples", "--cache", "own cache")
    shutil.copytree("audit", "copy")
    cli("findings", "copy")

    assert holding("data", [b"\x89PNG", b"\xff\xd8\xff\xe0"]) == []
    assert not list(Path("own cache").rglob("*.sqlite"))
    for folder in "data/imaganation", "cache/imaganation/audits", "own cache/audits":
        for path in [Path(folder), *filter(lambda f: not f.is_symlink(), files_in(folder))]:
            assert not stat.S_IMODE(path.stat().st_mode) & 0o077 or ".imaganation" in path.parts, (
                path
            )
    assert Path("audit/report.html").stat().st_mode == Path("labels.csv").stat().st_mode


def test_each_steps_processor_time_is_its_own(audited):
    used = os.times()
    audit("fresh", "other", "--cache", "fresh cache")
    spent = sum(os.times()[:4]) - sum(used[:4])
    with in_study(Path("fresh"), "results"):
        listed = json.loads(Path("results/manifest.json").read_text())["records"]
        seconds = [intact_records()[Path(folder)]["cpu_seconds"] for folder in listed]
    # Each is rounded to a tenth of a second.
    assert 0 < sum(seconds) <= spent + 0.05 * len(seconds)


def test_a_vote_that_names_a_file_stays_with_that_picture(audited):
    table = pd.read_csv("labels.csv").query("not file.str.startswith('other')")
    table.set_axis(["image", "answer"], axis=1).assign(rater="ann").to_csv("v.csv", index=False)
    cli("import-votes", "v.csv", "audit")
    assert "unknown image" not in cli("raters", "audit")
    # Another model's pictures come under the same names, before any run has read the votes.
    Path("samples").rename("first")
    shutil.copytree("other", "samples")
    audit()
    first, other = (
        {file.read_bytes() for file in Path(name).iterdir()} for name in ("first", "other")
    )
    assert rated("audit") == {"generator": len(first & other), "real": 16} and other - first

    shutil.rmtree("samples")
    Path("first").rename("samples")
    assert "v.csv, if it has one" in cli("forget", "real/003.png", "audit")
    Path("real/003.png").unlink()
    shutil.rmtree("cache")
    assert "First run" in cli("forget", "real/004.png", "audit", status=1)
    cli("run", "audit")
    assert rated("audit") == {"generator": 12, "real": 15}
    assert "Nothing to do" in cli("status", "audit")


def test_a_forgotten_photograph_does_not_come_back_as_a_sample_or_a_resaved_copy(audited):
    shutil.copy("real/003.png", "other/003.png")
    audit("memorised", "other")
    shutil.copytree("real", "again/real")
    shutil.copytree("samples", "again/samples")
    Image.open("real/003.png").save("again/real/003.png", "JPEG", quality=88)
    shutil.copy("labels.csv", "again")
    with chdir("again"):
        audit()

    said = cli("forget", "real/003.png", "audit", status=1)
    assert "other/003.png" in said and "again/real/003.png" in said
    for folder, left in ("memorised", [9, 15]), ("again/audit", [12, 15]):
        cli("run", folder)
        assert list(pd.read_csv(f"{folder}/labels.csv").groupby("generator").size()) == left


def test_an_audit_whose_pictures_have_moved_says_what_to_do(audited):
    Path("real").rename("elsewhere")
    assert "Give the audit's command again" in cli("run", "audit", status=1)


def test_a_sample_that_is_named_after_the_photograph_that_it_copies_loses_that_name(audited):
    for name in "real/ada.png", "samples/ada.png":
        shutil.copy("real/003.png", name)
    with Path("labels.csv").open("a") as table:
        table.write("real/ada.png,short\nsamples/ada.png,short\n")
    audit()
    assert holding(Path("audit"), ["ada.png"]) == []
