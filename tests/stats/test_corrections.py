import numpy as np
import pytest
from ppi_py import ppi_mean_ci, ppi_mean_pointestimate

from benchmarks.calibration import labelled
from imaganation.stats.corrections import Confusion, prediction_powered
from imaganation.stats.observations import UNLABELLED, UNSURE
from imaganation.stats.shift import Mean, Share, Shift


@pytest.mark.parametrize(
    ("share", "checked", "error"), [(0.16, 500, 0.1), (0.4, 200, 0.05), (0.16, 1000, 0.3)]
)
def test_prediction_powered_shares_match_ppi_py(share, checked, error):
    truth, machine = labelled(np.random.default_rng(1), share, 5000, checked, error, error)
    ours = prediction_powered(truth, machine, 1)
    data = [part.astype(float) for part in (truth[:checked], machine[:checked], machine[checked:])]
    assert ours.value == pytest.approx(ppi_mean_pointestimate(*data)[0], abs=1e-9)
    # Ours is a little wider on purpose, for its two imagined disagreements.
    width = np.ptp(ours.interval(0.05)) / np.ptp(ppi_mean_ci(*data, alpha=0.05))
    assert 0.99 < width < 1.1


def test_a_useless_labeller_costs_nothing_and_a_perfect_one_is_still_doubted():
    truth, perfect = labelled(np.random.default_rng(0), 0.2, 5000, 50, 0, 0)
    plain = Share((truth == 1).sum() / 50, 50)
    assert prediction_powered(truth, np.zeros_like(perfect), 1) == pytest.approx(plain)
    assert prediction_powered(truth, 1 - perfect, 1) == pytest.approx(plain)
    assert 100 < prediction_powered(truth, perfect, 1).size < 500
    assert prediction_powered(perfect, 1 - perfect, 1) == (perfect.mean(), 5000)


def test_the_share_is_of_the_faces_that_people_could_tell():
    random = np.random.default_rng(0)
    truth = random.choice([1, 0, UNSURE], 40_000, p=[0.1, 0.4, 0.5]).astype(np.int8)
    machine = np.where(truth == UNSURE, 1, truth).astype(np.int8)
    truth[8000:] = UNLABELLED
    assert prediction_powered(truth, machine, 1).value == pytest.approx(0.2, abs=0.015)


def test_the_confusion_matrix_undoes_known_errors_and_carries_its_doubt():
    # True shares of 16% and 8%, seen through 90% hits and 5% false hits.
    counted = Shift(Share(0.186, 5000), Mean.of([Share(0.118, 5000)]))
    sure, unsure = (Confusion(Share(0.9, n), Share(0.05, n)) for n in (10**6, 20))
    assert sure.share(0.186) == pytest.approx(0.16)
    assert sure.shift(counted).difference == pytest.approx(-0.08)
    widths = [np.ptp(matrix.shift(counted).interval(0.05)) for matrix in (sure, unsure)]
    assert widths[0] == pytest.approx(np.ptp(counted.interval(0.05)) / 0.85, rel=0.01)
    assert widths[1] > 1.3 * widths[0]
    assert unsure.shift(counted).p_value() == pytest.approx(counted.p_value())


def test_no_correction_from_few_labels_chance_or_an_impossible_share():
    truth = np.repeat([1, 0], [9, 100]).astype(np.int8)
    assert Confusion.of(truth, truth, 1, least=10) is None
    assert not Confusion(Share(0.55, 100), Share(0.45, 100)).can_correct(0.5)
    assert not Confusion(Share(0.9, 100), Share(0.2, 100)).can_correct(0.1)
