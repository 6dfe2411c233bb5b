import hashlib
import json
import shutil
from pathlib import Path

import pandas as pd
import pytest
from filelock import FileLock

from imaganation import InputError
from imaganation.config.crawl import CrawlSettings
from imaganation.config.faces import FaceSettings
from imaganation.config.load import load_config
from imaganation.config.sites import Site
from imaganation.crawl import crawl_site
from imaganation.demo.portraits import draw_people
from imaganation.demo.site import serve_demo
from imaganation.engine.locks import RUN_LOCK, RUN_OWNER
from imaganation.engine.record import read_record
from imaganation.engine.status import pending
from imaganation.exclusions import FILE, Exclusions, address_hash
from imaganation.faces import crop_all
from imaganation.imageset import read_images, read_index
from imaganation.imageset.entry import content_id
from imaganation.labels.people.archive import archive_design
from imaganation.labels.services.cache import open_replies
from imaganation.steps import make_plan
from tests.provenance.support import cli, hashes_in, holding, private_rows, step
from tests.provenance.versions import clone, commit, data_of, isolated
from tests.studies import Study


class Person:
    """Someone in the engineering directory whom the raters were shown."""

    def __init__(self):
        shown = set(read_index(Path("results/rating/images.parquet"))["id"])
        crops = read_images(step("images/crops/engineering") / "crops.parquet")
        self.crop = next(crop for crop in crops if crop.sha256 in shown)
        self.id, self.crawl = self.crop.id, step("crawls/engineering")
        self.photo = next(e for e in read_images(self.crawl / "images.parquet") if e.id == self.id)
        row = private_rows().set_index("id").loc[self.id]
        self.url, self.page, self.profile = row["origin"], row["page"], row["profile"]
        self.traces = [self.photo.data, self.crop.data, self.url, self.profile]


@pytest.fixture
def person(here):
    return Person()


def forgotten(*arguments):
    output = cli("forget", "--dry-run", *arguments)
    return [
        line.split()[1].rstrip(",") for line in output.splitlines() if line.startswith("Forgot")
    ]


def test_forgetting_leaves_no_picture_or_address_and_marks_the_models(here, person):
    archive_design(Path("results/rating"), Path("votes"))
    with open_replies(Path("cache"), "azure", {}) as replies:
        replies.add(person.crop.sha256, "a reply about this face")
        replies.add("another", "a reply about another")
    Path("logs/crawl.log").write_text(f"fetched {person.url}\nfinished\n")
    models = [step(f"gans/dcgan/seed-{seed}") for seed in (1, 2)]
    others = set(private_rows()["id"]) - {person.id}
    traces = [*person.traces, "a reply about this face"]
    places = {path.parts[0] for path in holding(Path(), traces)}
    assert places == {"results", "private", "votes", "cache", "logs"}

    output = cli("forget", person.url)

    assert holding(Path(), traces) == []
    assert holding(Path(), [person.id]) == [FILE]
    assert set(private_rows()["id"]) == others
    assert len(read_index(person.crawl / "images.parquet")) == 39
    assert json.loads((person.crawl / "summary.json").read_text())["dropped"]["excluded"] == 1
    assert (
        holding("cache", ["a reply about another"])
        and "finished" in Path("logs/crawl.log").read_text()
    )
    assert not Path("results/report.html").exists() and not list(Path("results").rglob("*.png"))
    assert "imaganation forget --purge" in output and "dvc gc" not in output
    checked = cli("verify", status=1)
    for model in models:
        assert f"Stale, trained on it: {model}" in output
        assert f"{model}: stale, trained on 1 image forgotten" in checked
        assert (model / "weights.pt").exists()
    assert f"{person.crawl}: amended" in checked and "changed since it was made" not in checked
    rules = [job.step.rule for job in pending(make_plan(load_config()))]
    assert rules.count("train") == 2 and not {"crawl", "crop"} & set(rules)

    before = hashes_in(Path(), "results", "votes")
    assert "stale weights" in cli("forget", person.url, person.id)
    assert hashes_in(Path(), "results", "votes") == before


def test_every_way_of_naming_a_photograph_finds_it_and_a_dry_run_changes_nothing(here, person):
    Path("sent to us.jpg").write_bytes(person.photo.data)
    before = hashes_in(Path(), "results", "private", "logs")
    for name in [
        person.id.upper(),
        person.crop.sha256[:16],
        f" {person.profile.rstrip('/')}#top",
        person.url.replace("http:", "https:").replace(".jpg", "-150x150.jpg?w=150"),
        "sent to us.jpg",
    ]:
        assert forgotten(name) == [person.id], name
    assert hashes_in(Path(), "results", "private", "logs") == before and not FILE.exists()


def test_what_names_no_one_person_is_refused(here, person, monkeypatch, tmp_path):
    assert "this page shows" in cli("forget", person.page, status=1)
    assert "several images have this name" in cli("forget", "image.jpg", status=1)
    assert "--unseen" in cli("forget", person.id, "https://example.edu/ada.jpg", status=1)
    for nonsense in "", "0" * 16, "1-000003", "config.yaml", "http://[":
        assert f"Error: {nonsense}: " in cli("forget", nonsense, status=1)
    RUN_OWNER.write_text("process 1")
    with FileLock(RUN_LOCK):
        assert "another run" in cli("forget", person.id, status=1)
    assert not FILE.exists()
    monkeypatch.chdir(tmp_path)
    assert "no config.yaml here" in cli("forget", person.id, status=1)


def test_a_later_crawl_leaves_out_the_forgotten_and_the_unseen(here, person, tmp_path):
    with serve_demo("demo:engineering?people=40") as school:
        unseen = private_rows().query("id != @person.id").iloc[0]
        path = unseen["origin"].split("/", 3)[3]
        cli("forget", "--unseen", school.url.replace("people/", path))
        assert "Verified" in cli("verify")
        cli("forget", person.id)
        out, site = tmp_path / "again.parquet", Site(name="again", url=school.url)
        summary = crawl_site(
            site, CrawlSettings(), out, work=tmp_path / "work", exclusions=Exclusions.read()
        )
    assert summary["dropped"]["excluded"] == 2
    assert set(school.truth["id"]) - set(read_index(out)["id"]) == {person.id, unseen["id"]}


def crop_folder(name, images):
    """As if the study had once been run with this folder."""
    Path(name).mkdir()
    for file, image in images.items():
        image.save(Path(name, file))
    out = Path("results/images/crops", name, "0" * 12)
    crop_all(Path(name), out / "crops.parquet", FaceSettings(), outcomes=out / "outcomes.parquet")
    return [content_id(Path(name, file).read_bytes()) for file in images]


def test_a_copy_in_another_size_goes_too_but_not_a_namesake_in_another_folder(here, person):
    [stranger] = draw_people(1, seed=99)
    [copy] = crop_folder("ours", {"1.png": person.photo.image().resize((240, 240))})
    [namesake] = crop_folder("theirs", {"1.png": stranger.image})
    assert sorted(forgotten("ours/1.png")) == sorted([copy, person.id])
    assert forgotten("theirs/1.png") == [namesake]
    assert "several images have this name" in cli("forget", "1.png", status=1)


def test_a_rated_crop_goes_from_the_archive_after_its_results_are_gone(here, person):
    archive_design(Path("results/rating"), Path("votes"))
    shutil.rmtree("results/images")
    assert holding("votes", [person.crop.data])
    cli("forget", person.id)
    assert not holding("votes", [person.crop.data])


def test_a_killed_forget_is_finished_by_the_next(here, person, monkeypatch):
    replace = Path.replace

    def fail_at_the_crawl(scratch, target):
        if target == person.crawl / "images.parquet":
            raise OSError("killed")
        return replace(scratch, target)

    with monkeypatch.context() as patch:
        patch.setattr(Path, "replace", fail_at_the_crawl)
        cli("forget", person.url, status=1)
    assert "Run `imaganation forget` to finish it" in cli("verify", status=1)
    cli("forget", person.id)
    assert holding(Path(), person.traces) == []
    assert "changed since it was made" not in cli("verify", status=1)
    assert json.loads((person.crawl / "summary.json").read_text())["dropped"]["excluded"] == 1


def test_spellings_of_an_address_share_a_hash_that_never_changes():
    expected = hashlib.sha256(b"example.edu/people/Ada L").hexdigest()
    for url in "http://example.edu/people/Ada%20L", "https://WWW.Example.edu/people/Ada L/#bio":
        assert address_hash(url) == expected
    assert address_hash("https://example.edu/people/Ada L?id=2") != expected


def test_the_exclusions_keep_a_users_notes_and_refuse_a_mangled_id(tmp_path):
    path, first, second = tmp_path / FILE, "0123456789abcdef", "f" * 16
    path.write_text(f"\ufeffID;Asked on\r\n{first.upper()};1 May\r\n;\r\n", "utf-8")
    wanted = Exclusions(frozenset([first, second]), frozenset([address_hash("http://a.edu/b")]))
    wanted.write(path)
    assert Exclusions.read(path) == wanted and "1 May" in path.read_text()
    for cell in "1.23457E+15", "123456789012345", "https://a.edu/b", "<<<<<<< HEAD":
        path.write_text(f"id\taddress_sha256\n{cell}\t\n")
        with pytest.raises(InputError, match=r"exclusions\.tsv, line 2: the id"):
            Exclusions.read(path)


@pytest.mark.slow
def test_the_printed_commands_retrain_and_purge_dvc(here, person, tmp_path):
    with isolated(tmp_path):
        here.run("dvc", "remote", "add", "--default", "shelf", tmp_path / "remote")
        here.run("dvc", "commit", "--force")
        commit(here, "Run the study")
        here.run("dvc", "push")
        old = step("gans/dcgan/seed-1")
        traces = [*person.traces, (old / "weights.pt").read_bytes()]
        # Another project's objects: one of its own, and one that every study has.
        theirs = [b"another project's", Path("results/tables/paper.csv").read_bytes()]
        other = Study(tmp_path / "other")
        other.folder.mkdir()
        other.run("bash", "-ec", "git init -q; dvc init -q; dvc remote add -d shelf ../remote")
        for number, data in enumerate(theirs):
            (other / str(number)).write_bytes(data)
        other.run("bash", "-ec", "dvc add 0 1; dvc push; rm -r 0 1 .dvc/cache")
        features = pd.read_parquet(step("labels/features/real") / "features.parquet")
        assert person.crop.sha256 in set(features["image"])
        traces.append((step("labels/features/real") / "features.parquet").read_bytes())
        others_crawl = (step("crawls/sciences") / "images.parquet").read_bytes()
        old_result = Path("results/comparison.csv").read_bytes()

        output = here.run("imaganation", "forget", person.id)
        assert "still holds the person" in here.run("imaganation", "forget", "--purge", status=1)
        assert holding(tmp_path / "remote", traces) and holding(".dvc/cache", traces)

        commands = [line for line in output.splitlines() if line.startswith(" " * 6)]
        assert len(commands) == 3
        here.run("bash", "-ec", "\n".join(commands))
        other.run("dvc", "pull")
        assert [(other / str(number)).read_bytes() for number in (0, 1)] == theirs
        assert all(holding(tmp_path / "remote", [kept]) for kept in (others_crawl, old_result))
        copy = clone(here, tmp_path / "clone")
        copy.run("dvc", "pull")
        assert data_of(copy) == data_of(here)

    assert holding(tmp_path, traces) == [] and not old.exists()
    assert len(read_index(step("images/real") / "images.parquet")) == 63
    assert "amendments" not in read_record(step("gans/dcgan/seed-1"))
    assert "amended" in cli("verify", "--recompute", "crop")
    cli("bundle", "--out", "bundle")
    assert holding("bundle", [person.id]) == [] and "amended" in cli("verify", "bundle")
