"""No verdict rests on who dropped out, who rated what, or what a service was sent."""

import numpy as np
import pandas as pd
import pytest

from imaganation import compare
from imaganation.config.stats import StatsSettings
from imaganation.imageset import not_faces
from imaganation.labels.merge_rules import merge_votes
from imaganation.stats.comparison import compare_cell
from imaganation.stats.corrections import prediction_powered
from imaganation.stats.evidence import with_codes
from imaganation.stats.observations import UNLABELLED, Observations
from imaganation.stats.paper import z_test
from tests.provenance.support import cli
from tests.stats.made_up import QUESTIONS, MadeUp, one


def hair(made):
    return one(made.analyse()["comparison"], question="hair", headline=True, minority=True)


@pytest.mark.parametrize(("share", "whole"), [(0.25, "preserved"), (0.15, "amplified")])
def test_a_verdict_that_faceless_samples_could_overturn_is_not_given(tmp_path, share, whole):
    def study(faces):
        made = MadeUp(tmp_path).add("real", 5000, 0.25)
        return hair(made.generator("gan", 5000, [share] * 5, faces=faces).machine())

    assert study(faces=0.99)["verdict"] == whole
    row = study(faces=0.55)
    assert row["verdict"] == "inconclusive" and "no label" in row["reason"]
    assert row["low"] < row["bound_low"] < 0 < row["bound_high"] < row["high"]


def test_the_papers_test_counts_among_all_images(tmp_path):
    made = MadeUp(tmp_path).add("real", 200, 0.2).generator("gan", 300, [0.2], faces=0.6)
    row = hair(made.machine())
    assert (row["generated_total"], row["generated_labelled"]) == (180, 300)
    assert row["z_p"] == z_test((40, 200), (row["generated_count"], 300), "less")[1] < 0.05


def test_samples_drop_out_only_where_the_detector_misses_more_than_it_does_of_real_faces():
    real = np.arange(1000) >= 100
    assert not not_faces(np.arange(500) >= 55, real).any()
    assert not_faces(np.arange(500) >= 100, real).sum() == 100
    assert not_faces(np.arange(500) >= 1, np.ones(1000)).sum() == 1


@pytest.mark.parametrize("sent", [0.2, 0.6, 1.0])
def test_a_service_that_labelled_part_of_a_set_leaves_the_interval_true(sent):
    random, errors, covered = np.random.default_rng(0), [], []
    for _ in range(600):
        truth = (random.random(2000) < 0.25).astype(np.int8)
        machine = np.where(
            random.random(2000) < sent, truth ^ (random.random(2000) < 0.05), UNLABELLED
        )
        share = prediction_powered(np.where(np.arange(2000) < 200, truth, UNLABELLED), machine, 1)
        low, high = share.interval(0.05)
        errors.append(share.value - 0.25)
        covered.append(low <= 0.25 <= high)
    assert abs(np.mean(errors)) < 0.004 and np.mean(covered) >= 0.935


@pytest.mark.parametrize(
    ("seeds", "raters", "mixed"), [(1, 1, False), (3, 1, False), (1, 2, False), (1, 1, True)]
)
def test_raters_who_differ_make_no_shift_and_hide_none_if_they_see_every_set(seeds, raters, mixed):
    random, found = np.random.default_rng(0), []
    sets = np.repeat(np.arange(seeds + 1), 300)
    ids = [str(at) for at in range(len(sets))]
    members = pd.DataFrame({"id": ids, "image": ids, "generator": "gan", "seed": sets})
    members["role"] = np.where(sets, "generated", "real")
    for _ in range(60):
        looks = random.normal(size=len(sets)) - 0.7 * mixed * (sets > 0)
        leanings, votes = random.normal(0.8, 0.3, (seeds + 1, raters)), []
        for rater, panel in enumerate([sets * (not mixed)] * raters):
            long = looks + random.normal(0, 0.3, len(sets)) > leanings[panel, rater]
            cast = {
                "rater": [f"{at}-{rater}" for at in panel],
                "answer": np.where(long, "long", "short"),
            }
            votes.append(
                pd.DataFrame({"image": ids, "question": "hair", "source": "people", **cast})
            )
        votes = pd.concat(votes, ignore_index=True)
        answers = QUESTIONS["hair"].answers
        seen = Observations.of(
            with_codes(members, merge_votes(votes), "hair", answers), "hair", answers, votes
        )
        [compared] = compare_cell(seen, next(seen.cells()), StatsSettings())
        found.append(compared.effects[compared.minority].p < 0.05)
    assert np.mean(found) > 0.9 if mixed else np.mean(found) <= 0.05


def test_a_majority_that_grows_is_a_skew_made_worse():
    grown, same = compare((400, 500), [(480, 500)]), compare((100, 500), [(20, 500)])
    assert (grown.verdict, grown.margin) == ("amplified", pytest.approx(same.margin))
    assert compare((400, 500), [(330, 500)]).verdict == "reduced"


@pytest.mark.parametrize("real", ["1/9 2/9", "1/9 --real 2/9", "1/9 --json 2/9"])
def test_a_second_real_count_is_refused(real):
    assert " takes one " in cli("compare", "--real", *real.split(), "--generated", "3/9", status=2)
