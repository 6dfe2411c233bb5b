"""`forget` removes a photograph wherever it can, and fails where it knows that it cannot."""

import io
import shutil
import tarfile
import zipfile
from contextlib import chdir
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import yaml

from imaganation.config.load import load_config
from imaganation.demo.portraits import draw_people
from imaganation.engine.job import run_job
from imaganation.engine.status import to_make
from imaganation.imageset import encode_png, read_images, read_private
from imaganation.imageset.entry import content_id
from imaganation.steps import make_plan
from tests.provenance.support import cli, holding
from tests.provenance.versions import commit, isolated
from tests.studies import Study

# It gives its training images back, and keeps weights, a preview, its data and a constant file.
GENERATOR = """
import pathlib, shutil, sys, zipfile
images, out, model = map(pathlib.Path, sys.argv[1:4])
shutil.copytree(images, out, dirs_exist_ok=True)
with zipfile.ZipFile(model / "weights.npz", "w") as weights:
    weights.writestr("names", " ".join(sorted(file.name for file in images.iterdir())))
shutil.make_archive(model / "data", "zip", images)
shutil.copyfile(min(images.iterdir()), model / "preview")
(model / "version.txt").write_text("1")
"""
PHOTOGRAPHS = {f"{n}.png": encode_png(p.image) for n, p in enumerate(draw_people(8, seed=4))}
HERS = PHOTOGRAPHS["3.png"]


def pack(path, files):
    if path.suffix == ".zip":
        with zipfile.ZipFile(path, "w") as archive:
            for name, data in files.items():
                archive.writestr(name, data)
    elif path.suffix == ".tgz":
        with tarfile.open(path, "w:gz") as archive:
            for name, data in files.items():
                (member := tarfile.TarInfo(name)).size = len(data)
                archive.addfile(member, io.BytesIO(data))
    else:
        cells = [{"bytes": data, "path": name} for name, data in files.items()]
        pd.DataFrame({"image": cells}).to_parquet(path)


def run():
    """Up to the samples, which is all that holds faces here."""
    plan = make_plan(load_config())
    for step in map(plan.steps.__getitem__, to_make(plan)):
        if step.rule in ("crop", "gather", "train_own", "sample"):
            run_job(step)


@pytest.fixture
def study(tmp_path, monkeypatch, request):
    name, study = getattr(request, "param", "photos.zip"), Study(tmp_path / "study")
    cli("init", study.folder)
    monkeypatch.chdir(study.folder)
    pack(Path(name), PHOTOGRAPHS)
    Path("generator.py").write_text(GENERATOR)
    command = f"{study.bin}/python generator.py {{images}} {{out}} {{model}} {{seed}}"
    config = {"images": {"folder": name}, "gans": {"mine": {"command": command, "seeds": [1]}}}
    config["questions"] = {"hair": {"answers": ["short", "long"]}}
    Path("config.yaml").write_text(yaml.safe_dump(config))
    run()
    return study


def her_crop():
    [real] = Path("results/images/real").glob("*/images.parquet")
    return next(entry for entry in read_images(real) if entry.id == content_id(HERS))


@pytest.mark.parametrize("study", ["photos.zip", "photos.tgz", "photos.parquet"], indirect=True)
def test_an_archive_that_still_holds_her_is_named_and_a_stale_model_keeps_only_weights(study):
    crop, [archive] = her_crop(), Path().glob("photos.*")
    [model] = Path("results/gans/mine/seed-1").iterdir()
    assert model / "samples.parquet" in holding("results", [crop.data])

    said = cli("forget", crop.id, status=1)

    assert f"  - 3.png in your own {archive}" in said and f"remains in {archive} (as 3.png)" in said
    assert holding("results", [crop.data, crop.sha256]) == [] and "stale weights" in said
    assert {file.name for file in model.glob("model/*")} == {"weights.npz", "version.txt"}
    pack(archive, {name: data for name, data in PHOTOGRAPHS.items() if data != HERS})
    assert "your own" not in cli("forget", crop.id)


def test_her_exact_crop_among_samples_from_elsewhere_is_named(study):
    crop = her_crop()
    np.savez("samples.npz", np.stack([np.zeros_like(pixels := np.asarray(crop.image())), pixels]))
    study.change(external={"theirs": ["samples.npz"]})
    assert "samples.npz (as samples.npz#1)" in cli("forget", crop.id, status=1)


def test_purging_takes_her_archives_despite_a_constant_file_and_a_botched_merge(study, tmp_path):
    def version(message):
        study.run("dvc", "add", "-q", "photos.zip")
        study.run("dvc", "commit", "--force", "results.dvc")
        commit(study, message)
        study.run("dvc", "push")

    crop, remote = her_crop(), tmp_path / "remote"
    with isolated(tmp_path):
        Path("dvc.yaml").unlink()
        Path("results.dvc").unlink()
        study.run("dvc", "remote", "add", "--default", "shelf", remote)
        study.run("dvc", "add", "-q", "photos.zip")
        study.run("dvc", "push")
        # This version of the archive is named by no commit but one with conflict markers.
        sound = Path("photos.zip.dvc").read_text()
        Path("photos.zip.dvc").write_text(f"<<<<<<< ours\n{sound}=======\n{sound}>>>>>>> theirs\n")
        commit(study, "A botched merge")
        Path("photos.zip.dvc").unlink()
        shutil.rmtree(".dvc/cache")
        pack(Path("photos.zip"), PHOTOGRAPHS | {"notes.txt": b"another version"})
        outs = [{"path": f"results/{name}", "hash": "md5"} for name in ("gans", "images")]
        Path("results.dvc").write_text(yaml.safe_dump({"outs": outs}))
        version("Run the study")
        assert len(holding(remote, [HERS])) == 2 and holding(remote, [crop.data])

        cli("forget", crop.id, status=1)
        cli("clean", "--delete")
        run()
        version("Forget an image")
        assert "in photos.zip (as 3.png)" in cli("forget", "--purge", status=1)

        pack(Path("photos.zip"), {n: data for n, data in PHOTOGRAPHS.items() if data != HERS})
        run()
        version("Take her out of the archive")
        study.run("git", "clone", "--depth", 1, f"file://{study.folder}", tmp_path / "shallow")
        with chdir(tmp_path / "shallow"):
            assert "git fetch --unshallow" in cli("forget", "--purge", status=1)
        cli("forget", "--purge")

        assert holding(remote, [HERS, crop.data]) == holding(".dvc/cache", [HERS, crop.data]) == []
        assert holding(remote, [PHOTOGRAPHS["2.png"]])
        assert "are in sync" in study.run("dvc", "status", "--cloud")


def test_an_archive_of_photographs_keeps_their_names_for_the_metadata(study):
    [crops] = Path("results/images/crops").rglob("crops.parquet")
    assert len(read_private(crops)) == len(PHOTOGRAPHS)
