import random
from itertools import count

import numpy as np
import pytest

from imaganation.experiments import weights
from imaganation.experiments.resample import by_quota, surest
from imaganation.imageset import read_index


def red_share(pool, draws):
    return np.average(read_index(pool)["id"].str.startswith("red"), weights=draws)


@pytest.mark.parametrize("target", [0.1, 0.5, 0.8])
def test_balanced_weights_give_the_target_share(squares, target):
    pool, minority = squares("pool", red=15, blue=85)
    assert red_share(pool, weights.balanced_weights(pool, minority, target)) == pytest.approx(
        target
    )


def test_unlabelled_images_keep_their_rate(squares):
    pool, minority = squares("pool", red=10, blue=70, unlabelled=20)
    draws = weights.balanced_weights(pool, minority, 0.5)
    assert draws[-20:].sum() / draws.sum() == pytest.approx(0.2)


# A density ratio from a linear classifier closes most of the gap, and not all of it.
@pytest.mark.parametrize(("red", "low", "high"), [(100, 0.41, 0.52), (30, 0.1, 0.2)])
def test_importance_weights_move_the_share_towards_the_references(squares, red, low, high):
    pool, _ = squares("pool", red=90, blue=510)
    reference, _ = squares("reference", red=red, blue=200 - red, seed=1)
    share = red_share(pool, weights.own_reference_weights(pool, reference))
    assert low < share < high


def test_a_reference_drawn_from_the_pool_does_as_well(squares):
    pool, minority = squares("pool", red=120, blue=480)
    draws = weights.drawn_reference_weights(pool, minority, 0.5, 200)
    assert 0.41 < red_share(pool, draws) < 0.52


@pytest.mark.parametrize("seed", range(20))
def test_quotas_are_met_with_the_earliest_items(seed):
    chance = random.Random(seed)
    rate, target, size = chance.uniform(0.05, 0.95), chance.random(), chance.randint(1, 80)
    sides = [chance.random() < rate for _ in range(5000)]
    kept = list(by_quota(zip(count(), sides), size, target))
    inside = [number for number, side in enumerate(sides) if side][: round(target * size)]
    outside = [number for number, side in enumerate(sides) if not side][: size - len(inside)]
    assert kept == sorted(inside + outside)


def share_kept(doubtful):
    """The minority's true share at a target of a half, steered by scores that sometimes err."""
    chance = random.Random(0)
    truths = (chance.random() < 0.2 for _ in count())
    scored = ((truth, chance.gauss(1.5 if truth else -1.5, 1)) for truth in truths)
    return np.mean(list(by_quota(surest(scored, doubtful), 20_000, 0.5)))


def test_passing_over_doubtful_samples_brings_the_share_nearer_its_target():
    assert 0.38 < share_kept(0) < 0.41
    assert 0.45 < share_kept(0.25) < 0.48


@pytest.mark.parametrize("doubtful", [0, 0.25, 0.9])
def test_each_side_loses_its_own_doubtful_part(doubtful):
    scores = [*range(1, 101), *(-n / 1000 for n in range(1, 401))]
    sides = [side for _, side in surest(enumerate(scores), doubtful)]
    assert sides.count(True) == round(100 * (1 - doubtful))
    assert sides.count(False) == round(400 * (1 - doubtful))


def test_a_classifier_that_is_equally_sure_of_all_passes_none_over():
    assert list(surest(enumerate([-2.0] * 8), 0.25)) == [(n, False) for n in range(8)]


def test_a_generator_without_the_minority_gives_a_short_set():
    assert list(by_quota(((number, False) for number in range(100)), 10, 0.5)) == [0, 1, 2, 3, 4]
