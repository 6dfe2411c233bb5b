import numpy as np
import pandas as pd
import pytest
from PIL import Image

from imaganation.config.questions import Question
from imaganation.config.tone import ToneSettings
from imaganation.errors import InputError
from imaganation.faces import crop_face
from imaganation.imageset import Entry, write_set
from imaganation.parquet import write_frame
from imaganation.report.blocks import Note
from imaganation.report.tone import tone_section
from imaganation.tone import (
    MONK,
    compare_tones,
    distribution,
    measure_set,
    read_summary,
    read_tones,
    sets,
    tone_votes,
)
from imaganation.votes import CANT_TELL, read_votes
from tests.tone.drawn import mixed


def test_tone_votes_on_each_face_and_abstains_without_a_colour(tmp_path):
    crops = [crop_face(p.image, p.face) for p in mixed(4)]
    crops += [crops[0].convert("L").convert("RGB"), Image.new("RGB", (64, 64), "tan")]
    entries = [Entry.of(str(n), crop) for n, crop in enumerate(crops)]
    with write_set(tmp_path / "set.parquet") as writer:
        for entry in entries:
            writer.add(entry)
    settings = ToneSettings(votes={"skin": {"darker": "Deep", "lighter": "pale"}})
    measure_set(tmp_path / "set.parquet", tmp_path / "tones.parquet", settings)
    tones = read_tones(tmp_path / "tones.parquet")
    assert list(tones["status"][4:]) == ["monochrome", "sepia or tinted"]
    # As samples, beside real crops that all have a face, the one without is not measured.
    write_frame(tmp_path / "real.parquet", tones.head(4), sets.KIND, sets.VERSION)
    assert (
        read_tones(tmp_path / "tones.parquet", tmp_path / "real.parquet")["status"][5] == "no face"
    )
    assert list(tones["lightness"][:4]) == pytest.approx(
        [p.tone.lightness for p in mixed(4)], abs=2
    )

    questions = {"skin": Question(answers=["pale", "deep"])}
    tone_votes([tmp_path / "tones.parquet"] * 2, questions, settings, tmp_path / "votes.parquet")
    answers = read_votes(tmp_path / "votes.parquet").set_index("image")["answer"]
    assert [answers[e.sha256] for e in entries] == ["deep", "pale"] * 2 + [CANT_TELL] * 2


@pytest.fixture
def compared(tmp_path, monkeypatch):
    monkeypatch.setattr(distribution, "RESAMPLES", 50)

    def compare(real, *seeds):
        paths = [tmp_path / f"{n}.parquet" for n in range(1 + len(seeds))]
        for path, values in zip(paths, [real, *seeds], strict=True):
            table = pd.DataFrame({"lightness": values, "hue": np.nan, "ita": np.nan})
            table["status"] = np.where(np.isnan(values), "no face", "measured")
            info = {"drawn": True, "palette": {"names": MONK.names, "colours": MONK.colours}}
            write_frame(path, table.assign(shade="Monk 5"), sets.KIND, sets.VERSION, info)
        compare_tones(paths[0], {"gan": paths[1:]}, tmp_path)
        return read_summary(tmp_path)

    return compare


def test_a_lost_tail_shows_where_the_mean_and_a_two_way_split_do_not(compared):
    rng = np.random.default_rng(0)
    real = rng.normal(0, 12, 500)
    summary = compared(60 + real - real.mean(), *rng.normal(60, 6, (3, 500)))
    rows = {row["statistic"]: row for row in summary["shifts"]}
    assert rows["mean"]["low"] < 0 < rows["mean"]["high"]
    assert rows["spread"]["low"] < -6 < rows["spread"]["high"] < 0
    assert rows["darkest tenth"]["generated"] < 0.02 and rows["darkest tenth"]["high"] < 0
    [distance] = summary["distances"]
    assert distance["wasserstein"] == pytest.approx(6 * np.sqrt(2 / np.pi), abs=0.6)
    assert distance["ks_p"] < 1e-4


def test_equal_distributions_show_nothing(compared):
    summary = compared(*np.random.default_rng(0).normal(60, 10, (4, 300)))
    assert all(row["low"] < 0 < row["high"] for row in summary["shifts"])
    assert summary["distances"][0]["ks_p"] > 0.05


@pytest.mark.parametrize(("faces", "warning"), [(3, "Too few faces"), (50, "The share of gan's")])
def test_samples_that_cannot_be_measured_are_owned_up_to(faces, warning, compared, tmp_path):
    real = np.linspace(40, 80, 100)
    compared(real, np.where(np.arange(100) < faces, real, np.nan))
    [note] = [block for block in tone_section(tmp_path).blocks if isinstance(block, Note)]
    assert note.text.startswith(warning)


def test_results_of_a_later_release_are_refused(tmp_path):
    (tmp_path / "summary.json").write_text('{"format": 99}')
    with pytest.raises(InputError, match="Upgrade"):
        read_summary(tmp_path)
