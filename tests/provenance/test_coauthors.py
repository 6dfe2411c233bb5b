"""Two authors revise one study, with real git and a real DVC remote."""

from contextlib import chdir

import pandas as pd
import pytest

from imaganation.config.load import load_config
from imaganation.demo.portraits import draw_people
from imaganation.engine.job import run_job
from imaganation.imageset import Entry, read_images, write_set
from imaganation.labels.people.archive import archive_design
from imaganation.steps import make_plan
from imaganation.votes import read_votes
from tests.provenance.support import cast_votes, copy_of
from tests.provenance.versions import commit, isolated
from tests.studies import Study


def publish(study, message):
    output = study.run("dvc", "repro")
    commit(study, message)
    study.run("dvc", "push")
    return output


@pytest.mark.slow
def test_run_publish_clone_revise_merge_diff_and_trace(tmp_path):
    with isolated(tmp_path):
        first = Study(tmp_path / "first").init()
        (first / "photos").mkdir()
        rows = ["file,hair"]
        for number, person in enumerate(draw_people(40, 1, long_hair=0.4)):
            person.image.save(first / f"photos/{number}.png")
            rows.append(f"{number}.png,{person.hair}")
        (first / "labels.csv").write_text("\n".join(rows))
        images = {"sites": None, "folder": "photos", "metadata": "labels.csv"}
        first.change(images=images, tone={"measure": False}, gans={"dcgan": {"seeds": [1]}})
        first.run("git", "init", "--bare", "-b", "main", tmp_path / "shared.git")
        first.run("git", "remote", "add", "origin", tmp_path / "shared.git")
        first.run("dvc", "remote", "add", "--default", "shelf", tmp_path / "remote")
        first.run("dvc", "config", "cache.type", "symlink")
        first.run("imaganation", "run")
        first.run("dvc", "add", "photos", "labels.csv", "private")
        publish(first, "Submit")
        first.run("git", "tag", "submitted")
        first.run("git", "push", "-u", "--tags", "origin", "main")
        [row] = pd.read_csv(first / "results/comparison.csv").query("minority and headline")["row"]

        first.run("git", "clone", tmp_path / "shared.git", tmp_path / "second")
        second = Study(tmp_path / "second")
        second.run("dvc", "pull")
        second.run("imaganation", "verify")

        first.change(gans={"dcgan": {"seeds": [1, 2]}})
        cast_votes(first.folder, ["dee"])
        weights = first.one("gans/dcgan/seed-1/*/weights.pt")
        link = weights.lstat()
        publish(first, "Add a seed")
        assert weights.is_symlink() and weights.lstat().st_ino == link.st_ino
        first.run("git", "push")

        cast_votes(second.folder, ["ada", "ben"])
        (second / "labels.csv").unlink()
        rows[1] = "0.png,long" if rows[1].endswith("short") else "0.png,short"
        (second / "labels.csv").write_text("\n".join(rows))
        publish(second, "Collect votes, and correct a label")
        assert "dvc.lock" in second.run("git", "pull", "--no-rebase", status=1)
        second.run("imaganation", "merge")
        assert "made gans/" not in publish(second, "Merge")
        second.run("git", "push")

        first.run("git", "pull", "--no-rebase")
        first.run("dvc", "pull")
        for study in first, second:
            study.run("imaganation", "verify")
            assert (study / "labels.csv").read_text() == "\n".join(rows)
            assert {path.name for path in (study / "votes").glob("*.csv")} == {"ada.csv", "dee.csv"}
        moved = second.run("imaganation", "diff", "submitted")
        for line in (
            "gans.dcgan.seeds: [1] → [1, 2]",
            "metadata, changed: labels.csv",
            "hair, people: 12 added, 0 gone",
            "hair, record: 1 added, 1 gone",
            "gans/dcgan/seed-2 is new",
        ):
            assert line in moved
        second.run("imaganation", "clean", "--delete")
        traced = second.run("imaganation", "trace", row, "submitted")
        assert "seeds: 1\n" in traced and "Arithmetic" in traced


def test_votes_stay_with_samples_that_another_processor_rounds_otherwise(finished, tmp_path):
    study = copy_of(finished, tmp_path / "study")
    with chdir(study.folder):
        design = archive_design(study / "results/rating", study / "votes")
        rows = [f"{image},ada,long" for image in design.batches[0].images]
        (study / "votes/ada.csv").write_text("\n".join(["image,rater,answer", *rows]))
        samples = study.one("images/samples/dcgan/seed-1/*/images.parquet")
        entries = [Entry.of(e.id, e.image().point(lambda v: v | 1)) for e in read_images(samples)]
        with write_set(samples) as rounded:
            for entry in entries:
                rounded.add(entry)
        [step] = (s for s in make_plan(load_config()).steps.values() if s.rule == "collect_votes")
        run_job(step)
        voted = set(
            read_votes(study / step.folder / "votes.parquet").query("source == 'people'")["image"]
        )
    assert len(voted & {entry.sha256 for entry in entries}) == 6
