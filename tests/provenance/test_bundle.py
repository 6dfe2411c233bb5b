import json
import re
import shutil
import zipfile
from contextlib import chdir
from pathlib import Path

import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from imaganation.engine.aliases import aliased
from imaganation.engine.crate import METADATA
from imaganation.engine.publish import study_secret
from imaganation.engine.record import read_record
from imaganation.engine.sharing import objection, shareable_record
from imaganation.engine.unbundle import remerge, verify_bundle
from imaganation.files import file_sha256, write_json
from imaganation.imageset import read_index
from imaganation.votes import make_votes, read_labels, write_labels, write_votes
from tests.provenance.crates import validate
from tests.provenance.support import (
    cli,
    copy_of,
    files_in,
    flip_a_byte,
    holding,
    private_rows,
    rerecord,
    step,
)

pytestmark = pytest.mark.xdist_group("bundle")


@pytest.fixture(scope="module")
def archive(finished, tmp_path_factory):
    """A bundle whose study no longer exists."""
    folder = tmp_path_factory.mktemp("bundled")
    with chdir(copy_of(finished, folder / "study").folder):
        cli("bundle", "--out", folder / "audit.zip")
    shutil.rmtree(folder / "study")
    return folder / "audit.zip"


@pytest.fixture
def unpacked(archive, tmp_path, monkeypatch):
    shutil.unpack_archive(archive, tmp_path / "bundle")
    monkeypatch.chdir(tmp_path / "bundle")
    return Path()


def one(pattern):
    [path] = Path("results").glob(pattern)
    return path


def relist():
    """Make the crate agree with the files, as a careless or dishonest author might."""
    crate = json.loads(METADATA.read_text())
    crate["@graph"] = [e for e in crate["@graph"] if "sha256" not in e or Path(e["@id"]).exists()]
    for entity in crate["@graph"]:
        if "sha256" in entity:
            entity["sha256"] = file_sha256(Path(entity["@id"]))
    write_json(METADATA, crate)


def test_the_bundle_alone_gives_the_statistics_again(archive, finished, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    output = cli("verify", archive, "--recompute")
    done = re.findall(r"(?:Recomputed|votes of) results/(\S+)/\w+(?: again)?: identical", output)
    assert set(done) == {"labels/people", "labels/merged", "stats/comparison", "stats/tone"}
    assert re.search(r"Note: results/stats/quality/\w+ reads images", output)
    with zipfile.ZipFile(archive) as files:
        for name in "results/comparison.csv", "results/metrics.json":
            assert files.read(name) == (finished / name).read_bytes()
        assert "has drawn faces. It has simulated raters." in files.read("README.md").decode()


def test_it_passes_roc_validator(unpacked, tmp_path):
    report = validate(unpacked, tmp_path)
    assert report["passed"] and not report["issues"], report["issues"]


@pytest.mark.slow
def test_roc_validator_does_refuse_a_crate_without_its_workflow(unpacked, tmp_path):
    METADATA.write_text(METADATA.read_text().replace('"mainEntity"', '"about"'))
    assert not validate(unpacked, tmp_path)["passed"]


def test_it_holds_no_face_rater_address_or_path(unpacked, finished):
    with chdir(finished.folder):
        raters = set(pd.read_csv(step("labels/simulated") / "simulated.csv")["WorkerId"])
    addresses = set(private_rows(finished.folder)[["origin", "page", "profile"]].to_numpy().flat)
    pictures = [b"\x89PNG", b"\xff\xd8\xff\xe0", "data:image", "image.jpg"]
    secrets = [
        *raters,
        *addresses - {""},
        *pictures,
        "127.0.0.1",
        str(finished.folder.parent) + "/",
    ]
    assert len(raters) >= 3 and len(holding(finished / "results", secrets)) > 10
    assert holding(unpacked, secrets) == []
    assert holding("results", ["://"]) == []
    for path in files_in("results"):
        assert path.suffix in (".csv", ".json", ".parquet")
        for field in pq.read_schema(path) if path.suffix == ".parquet" else []:
            assert not pa.types.is_nested(field.type) and not pa.types.is_binary(field.type)


def test_the_same_study_gives_the_same_bytes_and_only_a_sound_one_is_bundled(here, archive):
    cli("bundle")
    assert Path("audit.zip").read_bytes() == archive.read_bytes()
    assert "exists already" in cli("bundle", status=1)
    flip_a_byte(Path("results/comparison.csv"))
    assert "results/comparison.csv: changed" in cli("bundle", "--out", "second", status=1)
    assert not list(Path().glob("*second*"))


def test_a_changed_a_missing_and_an_added_file_are_named(unpacked):
    flip_a_byte(changed := one("labels/merged/*/votes.parquet"))
    flip_a_byte(script := Path("workflow/scripts/step.py"))
    (missing := one("stats/comparison/*/seeds.csv")).unlink()
    (added := Path("results/better.csv")).write_text("p\n0.01\n")
    output = cli("verify", status=1)
    assert all(f"{path}: " in output for path in (changed, script, missing, added))


def test_an_edited_verdict_shows_when_recomputed_though_every_hash_agrees(unpacked):
    source = one("stats/comparison/*/comparison.csv")
    for table in Path("results/comparison.csv"), source:
        table.write_text(table.read_text().replace("exploratory", "primary"))
    rerecord(source)
    # The records of later steps list what they read.
    shutil.rmtree("results/report")
    shutil.rmtree("results/labels/table")
    relist()
    cli("verify")
    assert f"{source}: differs" in cli("verify", "--recompute", "compare", status=1)


def test_labels_that_the_votes_do_not_give_show(unpacked):
    labels = one("labels/people/*/labels.parquet")
    write_labels(labels, read_labels(labels).assign(label="short"))
    rerecord(labels)
    relist()
    audit = verify_bundle()
    assert "FAILED" in next(remerge(audit))
    assert audit.problems[-1] == f"{labels}: not the labels that its votes give."


def test_leaving_out_an_input_does_not_escape_recomputation(unpacked):
    (members := one("stats/members/*/members.parquet")).unlink()
    relist()
    assert f"{members}: missing" in cli("verify", status=1)


def test_what_is_no_bundle_is_explained(archive, tmp_path):
    (cut := tmp_path / "cut.zip").write_bytes(archive.read_bytes()[:5000])
    assert "not a readable zip" in cli("verify", cut, status=1)
    with zipfile.ZipFile(other := tmp_path / "other.zip", "w") as files:
        files.writestr("notes.txt", "")
    assert "not a bundle" in cli("verify", other, status=1)
    (tmp_path / METADATA).write_text('{"@graph": []}')
    assert "not written by" in cli("verify", tmp_path, status=1)


def test_a_bundle_that_a_mac_zipped_again_verifies(unpacked, tmp_path):
    Path("results/.DS_Store").write_bytes(b"\0")
    again = shutil.make_archive(str(tmp_path / "again"), "zip", tmp_path, "bundle")
    with zipfile.ZipFile(again, "a") as files:
        files.writestr(f"__MACOSX/bundle/._{METADATA}", "\0")
    assert "Verified" in cli("verify", again)


@pytest.mark.parametrize(
    "cell",
    [
        "https://example.edu/people/ada",
        "ada@example.edu",
        "Ada Example.JPG",
        "/home/ada/photos",
        r"C:\Users\ada",
        "data:image/png;base64,AAAA",
    ],
)
def test_a_table_that_names_someone_is_refused_in_any_format(tmp_path, cell):
    for text, refused in (cell, True), ("can't tell, n/a or 1/2", False):
        table = pd.DataFrame({"group": [text]})
        table.to_csv(tmp_path / "t.csv")
        table.to_parquet(tmp_path / "t.parquet")
        table.to_json(tmp_path / "t.json")
        assert [bool(objection(path)) for path in files_in(tmp_path)] == [refused] * 3


def test_votes_under_a_raters_own_id_are_refused(tmp_path):
    for rater, reason in ("rater-12", None), ("A2XK9Q7", "names raters"):
        write_votes(tmp_path / "votes.parquet", make_votes([("ab", "hair", "people", rater, "x")]))
        assert objection(tmp_path / "votes.parquet") == reason


def test_a_shared_record_loses_addresses_file_names_and_exclusions(here):
    record = read_record(step("crawls/sciences"))
    secret = {"url": "https://example.edu/ada", "exclusions": ["ada0000000000000"]}
    record["step"] |= {
        "keyed": {"site": secret, "seed": 3},
        "settings": {"site": secret, "contact": "ask ada", "folder": "ada"},
        "supplied": {"votes": {"votes/ada.csv": "00"}},
    }
    shared = shareable_record(record, runnable=False, secret=b"a secret")["step"]
    assert not re.search(r"\bada", json.dumps(shared)) and shared["settings"]["seed"] == 3


def test_nothing_that_an_outsider_can_work_out_from_a_photograph_leads_to_its_labels(here):
    real = read_index(step("images/real") / "images.parquet")
    folder, merged = step("stats/members"), step("labels/merged")
    cli("bundle", "--out", "bundle")
    assert (
        holding("bundle", [*real["id"], *real["sha256"], Path("cache/bundle.secret").read_text()])
        == []
    )

    own, shared = (
        pd.read_parquet(root / folder / "members.parquet") for root in map(Path, [".", "bundle"])
    )
    secret = study_secret()
    own = own.query("role == 'real'").assign(
        image=lambda t: [aliased(i, secret) for i in t["image"]]
    )
    shared = shared.query("role == 'real'")
    assert set(own["image"]) == set(shared["image"])
    # Neither a row's place nor its sharpness gives its image away.
    assert (own["image"].to_numpy() == shared["image"].to_numpy()).mean() < 0.1
    assert shared["sharpness"].nunique() == 1
    tones = pd.read_parquet(Path("bundle", step("labels/tone/real"), "tones.parquet"))
    labels = pd.read_parquet(Path("bundle", merged, "labels.parquet"))
    assert set(shared["image"]) <= set(labels["image"]) and "image" not in tones

    Path("cache/bundle.secret").unlink()
    cli("bundle", "--out", "other")
    assert holding("other", list(shared["image"])) == []
    assert "FAILED" not in cli("verify", "other", "--recompute")
