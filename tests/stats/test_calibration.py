"""A quick, seeded run of benchmarks/calibration.py."""

import numpy as np
import pytest

from benchmarks.calibration import corrected_shares, corrected_shifts, rated, verdicts
from benchmarks.calibration_pooled import pooled


@pytest.fixture
def random():
    return np.random.default_rng(0)


def test_false_alarms_stay_rare_where_the_papers_test_has_many(random):
    rates = verdicts(random, 1500, "no shift")
    assert rates["amplified"] + rates["reduced"] <= 0.05
    assert rates["coverage"] >= 0.93
    assert rates["paper's test"] > 0.15


def test_a_fall_by_half_is_found(random):
    rates = verdicts(random, 1500, "fall to 8.5%")
    assert rates["amplified"] >= 0.9 and rates["coverage"] >= 0.93


@pytest.mark.parametrize(
    "study",
    ["no shift, 50 images a set", "no shift, 50 images, share 2%", "no shift, 1 fixed generator"],
)
def test_small_studies_keep_their_coverage(random, study):
    assert verdicts(random, 600, study)["coverage"] >= 0.93


def test_a_fall_as_large_as_the_margin_is_seldom_called_preserved(random):
    assert verdicts(random, 600, "fall by the margin")["preserved"] <= 0.05


def test_both_corrections_remove_the_labellers_bias(random):
    found = corrected_shares(random, 1000)
    assert found.pop("counted")["bias"] == pytest.approx(0.068, abs=0.002)
    for rates in found.values():
        assert abs(rates["bias"]) < 0.003 and rates["coverage"] >= 0.93


def test_only_true_labels_of_samples_undo_errors_that_grow_on_samples(random):
    found = corrected_shifts(random, 300, 0.165, 0.3, (500, 150))
    assert found["confusion matrix"]["bias"] < -0.04
    assert abs(found["prediction-powered"]["bias"]) < 0.005
    assert found["prediction-powered"]["coverage"] >= 0.93


def test_allowing_for_raters_restores_coverage(random):
    found = rated(random, 40)
    assert found["images and seeds only"]["coverage"] < 0.93 <= found["with raters"]["coverage"]


@pytest.mark.parametrize(
    ("classes", "pictures", "reference"), [(2, 4, "skewed"), (3, 25, "counted")]
)
def test_pooled_findings_keep_their_error_rates_and_find_a_change(
    random, classes, pictures, reference
):
    [rates] = pooled(random, classes, pictures, reference, {30: 60}, draws=12)
    assert max(rates["false, model"], rates["false, pair"]) <= 0.1
    assert min(rate for name, rate in rates.items() if name.startswith("covers")) >= 0.88
    assert rates["finds amplification, model"] > 0.3
