"""The four commands on a study with raters' files, a lens, a translation and experiments."""

import re
from contextlib import chdir
from pathlib import Path

import pandas as pd
import pytest

from imaganation.config.tone import LensSettings
from imaganation.demo.portraits_studies import draw_lens
from imaganation.engine.declare import Trait, has
from imaganation.engine.stored import read_manifest
from imaganation.engine.trace import trace
from imaganation.imageset import read_images
from imaganation.imageset.entry import content_id
from tests.provenance.support import cast_votes, cli, copy_of, holding, step

pytestmark = [pytest.mark.slow, pytest.mark.xdist_group("every stage")]
RATERS = ["A2XK9Q7ZETA", "rater.ben@example.org", "Cy Example"]


@pytest.fixture(scope="module")
def whole(finished, tmp_path_factory):
    study = copy_of(finished, tmp_path_factory.mktemp("whole") / "study")
    draw_lens(LensSettings(drawn="lightens-darker", count=12), study / "photos")
    for path in list((study / "photos").rglob("*.png")):
        path.rename(path.with_stem(f"Sitter {path.stem}"))
    cast_votes(study.folder, RATERS)
    study.change(
        gans={"dcgan": {"seeds": [1]}},
        people={"merge": {"method": "dawid-skene"}},
        questions={"skin": {"answers": ["lighter", "darker"], "column": "skin"}},
        tone={"votes": {"skin": {}}},
        lens={"glow": {"before": "photos/before", "after": str(study / "photos/after")}},
        translation={"source": {"drawn": 24, "held_out": 8, "count": 8}, "seeds": [1]}
        | {"resolution": 64, "width": 2, "blocks": 1, "images_shown": 4},
        experiments={"question": "hair", "minority": "long", "gan": "dcgan"}
        | {"truncation": {"values": [0.5]}, "downstream": {"steps": 2}},
    )
    study.run("imaganation", "run")
    return study


@pytest.fixture
def here(whole, tmp_path, monkeypatch):
    monkeypatch.chdir(copy_of(whole, tmp_path / "study").folder)


def test_the_bundle_names_nobody_and_gives_every_statistic_again(here, tmp_path):
    steps = read_manifest()[0].steps.values()
    statistics = {s.rule for s in steps if s.place.startswith("stats/")}
    statistics -= {"members", "quality", "compare_pairs"}
    assert {s.rule for s in steps if has(s, Trait.TABLES)} == statistics | {"merge"}
    left_out = re.findall("Left out (.*?), ", cli("bundle", "--out", tmp_path / "bundle"))
    assert [Path(path).name for path in left_out] == ["pairs.csv"] * 2
    secrets = [*RATERS, *map(str.lower, RATERS), "Sitter", str(tmp_path.parent), b"\x89PNG"]
    assert holding(tmp_path / "bundle", secrets) == []
    with chdir(tmp_path):
        output = cli("verify", "bundle", "--recompute")
    for one in steps:
        assert (f"Recomputed {one.folder}: identical" in output) == has(one, Trait.TABLES)


def test_each_kind_of_row_leads_to_its_own_images(here):
    def traced(place, table, query):
        row = pd.read_csv(step(f"stats/{place}") / f"{table}.csv").query(query).iloc[0]
        found = trace(row["row"])
        return set(found.tables["images.csv"]["set"]), found

    sets, found = traced("pairs/lens-glow", "effects", "faces > 0")
    assert sets == {"lens/glow"} and not found.sections["Weights"]
    assert len(set(found.tables["sources.private.csv"]["origin"])) == 12
    sets, found = traced("experiments/truncation", "truncation", "truncation == 0.5")
    assert sets == {"real", "samples/truncation.0.5/seed-1"}
    assert "probe" in set(found.tables["votes.csv"]["source"])
    sets, _ = traced("experiments/truncation", "truncation", "truncation.isna()")
    assert sets == {"real", "samples/dcgan/seed-1"}
    sets, found = traced("experiments/downstream", "downstream", "condition == 'real + generated'")
    assert sets == {"pool", "samples/remedy.none/seed-1"}
    assert traced("experiments/downstream", "downstream", "condition == 'real'")[0] == {"pool"}
    tables = "".join(path.read_text() for path in Path("results/stats").rglob("*.csv"))
    for id in set(re.findall(r"\br[0-9a-f]{7,8}\b", Path("results/report.html").read_text())):
        assert id in tables or trace(id).sections["Images"]


def test_a_lens_pair_is_forgotten_by_its_filtered_file(whole, here):
    id, lens = content_id(Path("photos/before/Sitter 3.png").read_bytes()), step("images/lens/glow")
    crops = [crop.data for crop in read_images(lens / "images.parquet") if crop.parent_id == id]
    assert len(crops) == 2 and "  origin: Sitter 3.png" in trace(id).sections["Sources"]
    output = cli("forget", whole / "photos/after/Sitter 3.png", status=1)
    assert f"Forgot {id}\n" in output and "Stale" not in output
    assert all(f"photos/{side}/Sitter 3.png: delete it" in output for side in ("before", "after"))
    assert holding(Path(), [*crops, "Sitter 3.png"]) == []


def test_a_source_face_makes_only_the_translator_stale(here):
    face = next(read_images(step("images/source") / "train.parquet"))
    translator = step("gans/translation/cyclegan/seed-1")
    assert str(translator) in "".join(trace(face.id).sections["Used to train"])
    assert re.findall("Stale, trained on it: (.*)", cli("forget", face.id)) == [str(translator)]
    assert holding(Path(), [face.data, face.id]) == [Path("exclusions.tsv")]
