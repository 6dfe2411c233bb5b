import numpy as np
import pandas as pd
import pytest

from benchmarks.tone import colour_portraits, errors_of_change, filters, findings
from imaganation.imageset import decode
from imaganation.tone import measure_pair, measure_tone


@pytest.fixture(scope="module")
def portraits(real_data):
    """The darkest and the lightest: most of Congress lies too close together to make two groups."""
    ranked = sorted(colour_portraits(real_data, 50), key=lambda portrait: portrait.tone.lightness)
    return ranked[:8] + ranked[-8:]


def test_a_known_change_is_measured_to_within_half_a_unit(portraits):
    for row in errors_of_change(portraits[4:12]):
        assert row["pairs"] == 8, row
        assert abs(row["measured"] - row["applied"]) < 0.5, row
        assert row["worst"] < (0.5 if row["second photograph"] == "as it is" else 1), row


def test_identical_pairs_give_exactly_zero(portraits):
    assert {measure_pair(p.image, p.image).row["delta_lightness"] for p in portraits[:4]} == {0}


@pytest.mark.parametrize(
    ("name", "expected"),
    [
        ("does nothing", None),
        ("brightens everything", "picture brighter"),
        ("pulls each face toward the mean", "pulled toward the mean"),
        ("lightens only darker faces", "darker faces lightened more"),
    ],
)
def test_filters_that_look_alike_are_told_apart(name, expected, portraits):
    found = findings(portraits, filters(portraits)[name])
    assert set(found) - {"skin lighter"} == {expected} - {None}


def test_black_and_white_photographs_are_not_scored(real_data):
    listed = pd.read_csv(real_data / "congress/portraits.csv").query("colour == 'no'")
    files = (real_data / "congress/portraits" / name for name in listed["file"][::150])
    tones = [measure_tone(decode(file.read_bytes())) for file in files]
    assert np.isnan([tone.lightness for tone in tones]).all()
    assert sum(tone.status == "monochrome" for tone in tones) > len(tones) / 2
