import numpy as np
import pandas as pd
import pytest
from scipy.stats import ttest_rel

from imaganation import compare
from imaganation.config.experiments import ExperimentSettings
from imaganation.config.stats import StatsSettings
from imaganation.experiments.summary import Labelled, accuracies, accuracy_contrasts, shares
from imaganation.experiments.tables import write_table
from imaganation.report.blocks import Note
from imaganation.report.experiments import experiment_sections
from imaganation.stats.observations import FAILED


def seeds(remedy, counts, distances, **more):
    same = {"target": 0.5, "recorded_share": 0.2, "source": 0, "blurred": -3, "total": 1000}
    same |= dict.fromkeys(["face_rate", "precision", "recall", "diversity", "draws_per_image"], 1.0)
    same |= {"copy_rate": 0.0, "minority_copy_rate": 0.0, "compared": 50}
    rows = {"remedy": remedy, "seed": [1, 2, 3], "count": counts, "kernel_distance": distances}
    return pd.DataFrame(same | rows | more)


def summary(*tables, blurred=()):
    """Each seed has 1,000 images: `total` with an answer, and `count` of the minority."""
    table = pd.concat(tables, ignore_index=True).reset_index(names="samples")
    real = {"role": "real", "part": 0, "face_found": True, "label:probe": np.arange(2000) < 400}
    parts, at = [pd.DataFrame(real)], np.arange(1000)
    for row in table.to_dict("records"):
        labels = {"label:probe": np.where(at < row["total"], at < row["count"], FAILED)}
        names = {"role": "generated", "part": row["samples"], "seed": row["seed"]}
        parts.append(pd.DataFrame(names | labels | {"face_found": at < 1000 * row["face_rate"]}))
    labelled = Labelled(
        pd.concat([*parts, *blurred]).assign(generator="g").fillna({"sharp:probe": -2}),
        "hair",
        ["short", "long"],
        "long",
    )
    return shares(table, ["remedy", "target"], labelled, StatsSettings())[0].set_index("remedy")


def test_a_condition_gets_the_seed_level_verdict_and_a_paired_change_in_quality():
    plain, remedied = [1.0, 2.0, 3.0], [1.4, 2.5, 3.6]
    rows = summary(
        seeds("none", [90, 100, 95], plain), seeds("balanced", [480, 500, 490], remedied)
    )
    expected = compare((400, 2000), [(90, 1000), (100, 1000), (95, 1000)])
    none, balanced = rows.loc["none"], rows.loc["balanced"]
    assert (none["verdict"], balanced["verdict"]) == ("amplified", "reduced")
    assert (none["difference_low"], none["difference_high"]) == pytest.approx(expected.interval)
    assert balanced["from_target"] == pytest.approx(-0.01)
    change = balanced[["kernel_distance_change_low", "kernel_distance_change_high"]]
    assert list(change) == pytest.approx(list(ttest_rel(remedied, plain).confidence_interval()))


def test_a_shift_that_blur_alone_would_give_is_withheld():
    at = np.arange(2000)
    blurred = {
        "role": "degraded",
        "part": -3,
        "face_found": True,
        "sharp:probe": (at < 400).astype(int),
    }
    for left, verdict in (400, "amplified"), (190, "withheld"):
        labels = pd.DataFrame(blurred | {"label:probe": (at < left).astype(int)})
        assert (
            summary(seeds("none", [90, 100, 95], [1, 2, 3]), blurred=[labels]).loc[
                "none", "verdict"
            ]
            == verdict
        )


def test_an_interval_stays_within_what_its_measure_can_be():
    wide = dict.fromkeys(["precision", "recall", "diversity"], (0.1, 0.5, 0.9))
    row = summary(seeds("none", [90, 100, 95], [0, 1, 2], **wide)).loc["none"]
    assert list(row[["precision_low", "precision", "precision_high"]]) == pytest.approx([0, 0.5, 1])
    assert (row["recall_low"], row["recall_high"], row["diversity_low"]) == (0, 1, 0)
    assert row["diversity_high"] > 1 and row["kernel_distance_low"] < 0


@pytest.mark.parametrize("fault", [{"total": [1000, 0, 1000]}, {"face_rate": 0.3}])
def test_samples_that_are_not_faces_get_no_verdict(fault):
    row = summary(seeds("none", [90, 0, 95], [1, np.nan, 3], **fault)).loc["none"]
    assert row["verdict"] == "withheld"
    assert np.isnan(row["kernel_distance"]), "a seed with no value is not left out of the mean"


def test_the_worst_group_is_found_in_each_seed_and_seeds_do_not_multiply_the_test_set():
    correct = {
        ("real", 1): [8, 90],
        ("real", 2): [10, 70],
        ("more", 1): [5, 90],
        ("more", 2): [6, 90],
    }
    rows = [
        {"condition": condition, "seed": seed, "group": group, "correct": right, "images": images}
        for (condition, seed), counts in correct.items()
        for group, right, images in zip("ab", counts, [10, 100], strict=True)
    ]
    found = accuracies(pd.DataFrame(rows), 0.05).set_index(["condition", "group"])
    assert found.loc[("real", "worst group"), "accuracy"] == pytest.approx((0.8 + 0.7) / 2)
    assert found.loc[("more", "worst group"), "change"] == pytest.approx(-0.2)
    assert found.loc[("more", "everyone"), "accuracy"] == pytest.approx((95 + 96) / 220)
    # Wilson's lower limit for 90 of 100, which agreeing seeds must not tighten.
    assert found.loc[("more", "b"), "accuracy_low"] < 0.826


@pytest.mark.parametrize(("correct", "warned"), [([10, 10], True), ([10, 9], False)])
def test_the_report_says_when_the_classifiers_task_is_too_easy(tmp_path, correct, warned):
    rows = {"condition": "real", "seed": [1, 2], "group": "a", "correct": correct, "images": 10}
    write_table(tmp_path / "data/downstream.parquet", accuracies(pd.DataFrame(rows), 0.05))
    between = accuracy_contrasts(pd.DataFrame(rows), 0.05)
    write_table(tmp_path / "data/downstream_contrasts.parquet", between)
    settings = ExperimentSettings(question="hair", minority="long", gan="dcgan")
    (section,) = experiment_sections({"downstream": tmp_path}, settings)
    assert any(isinstance(block, Note) for block in section.blocks) == warned
