"""Contrasts, groups within groups and the written-out sums, where the truth is known."""

import math

import numpy as np
import pytest

from imaganation.stats.shift import Contrast, Mean, Share, Shift
from imaganation.votes import TONE
from tests.stats.made_up import QUESTIONS, MadeUp, one


def test_two_verdicts_that_differ_are_no_contrast(tmp_path):
    made = MadeUp(tmp_path, {"hair": QUESTIONS["hair"]}).add("real", 3000, 0.2)
    made.generator("a", 1000, [0.14, 0.15, 0.145]).generator("b", 1000, [0.12, 0.2, 0.16])
    tables = (
        made.generator("c", 1000, [0.03] * 3)
        .generator("mush", 50, [0.1], faces=0.1)
        .machine()
        .analyse()
    )
    verdicts = tables["comparison"].dropna(subset="verdict").set_index("generator")["verdict"]
    assert (verdicts["a"], verdicts["b"]) == ("amplified", "inconclusive")
    assert one(tables["contrasts"], generator="b", other="a")["change"] == "inconclusive"
    worse = one(tables["contrasts"], generator="c", other="a")
    assert worse["change"] == "fell" and worse["low"] < -0.115 < worse["high"] < 0
    assert one(tables["contrasts"], generator="mush", other="a")["change"] == "withheld"


@pytest.mark.parametrize("apart", [False, True])
def test_a_contrasts_interval_covers_the_truth(apart):
    random, covered = np.random.default_rng(0), 0

    def shift(real, generated):
        seeds = [
            Share(random.binomial(300, random.normal(generated, 0.02)) / 300, 300) for _ in "abc"
        ]
        return Shift(Share(random.binomial(400, real) / 400, 400), Mean.of(seeds))

    for _ in range(300):
        low, high = Contrast.of(
            shift(0.4 if apart else 0.2, 0.25), shift(0.2, 0.15), apart
        ).interval(0.05)
        covered += low <= (-0.1 if apart else 0.1) <= high
    assert 0.93 <= covered / 300 <= 0.995


def test_a_group_lost_only_within_another_is_found_across_sources(tmp_path):
    made = (
        MadeUp(tmp_path).add("real", 900, 0.4, skin=0.4).generator("gan", 500, [0.4] * 3, skin=0.4)
    )
    members = made.members
    members.loc[(members["role"] == "generated") & members["skin"], "hair"] = False
    made.questions = {"hair": QUESTIONS["hair"]}
    made.people(900)
    made.questions = {"skin": QUESTIONS["skin"]}
    made.machine(source=TONE).questions = QUESTIONS
    tables = made.analyse()
    long = {"question": "hair", "class": "long"}
    darker, lighter = (one(tables["within"], **long, other_class=c) for c in ("darker", "lighter"))
    assert (darker["change"], darker["generated_share"], darker["other"]) == ("fell", 0, TONE)
    assert lighter["change"] in ("inconclusive", "held")
    both = one(tables["intersections"], **long, other_class="darker")
    assert (both["source"], both["change"]) == ("people × tone", "fell")


@pytest.mark.parametrize("rated", [0, 60])
def test_a_calculator_gives_every_finding_from_its_sums(tmp_path, rated):
    made = MadeUp(tmp_path, {"hair": QUESTIONS["hair"]}).add("real", 600, 0.3)
    made.generator("gan", 200, [0.1, 0.15, 0.2], faces=0.97).record().machine(0.1, 0.05)
    tables = (made.people(rated, error=0.1) if rated else made).analyse()
    sums = tables["arithmetic"][tables["arithmetic"]["sum"] != ""]
    for text, value in sums[["sum", "value"]].to_numpy():
        assert eval(text.replace("^", "**"), {"sqrt": math.sqrt}) == pytest.approx(value, abs=2e-5)
    for row in tables["comparison"].query("minority").to_dict("records"):
        lines = tables["arithmetic"].query("source == @row['source'] and `class` == 'long'")
        for name in "difference", "low", "high":
            last = lines[lines["what"].str.match(f"{name}($|,)")]["value"].iloc[-1]
            assert last == pytest.approx(row[name])
