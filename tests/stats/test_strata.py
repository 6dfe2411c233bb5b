"""Labels that were drawn with unequal chances give the shares of the whole set."""

import numpy as np
import pandas as pd
import pytest

from imaganation.config.stats import StatsSettings
from imaganation.stats.comparison import compare_cell
from imaganation.stats.observations import UNLABELLED, UNSURE, Observations
from imaganation.stats.rating_plan import RatingPlan
from imaganation.stats.shares import label_shares
from imaganation.stats.strata import Stratum, stratified_share

ANSWERS = ["man", "woman"]


def world(random, size=600, share=0.15, seeds=1):
    """A labeller that takes many unclear men among the samples for women."""
    role = np.repeat(["real", "generated"], size)
    truth = (random.random(2 * size) < np.where(role == "real", 0.3, share)).astype(int)
    unclear = (role == "generated") & (random.random(2 * size) < 0.3)
    said = np.where(unclear & (random.random(2 * size) < 0.5), 1, truth)
    lead = np.where(unclear, 0, 5)
    table = pd.DataFrame({"role": role, "generator": np.where(role == "real", "real", "g")})
    table["seed"] = np.where(role == "real", 0, np.arange(2 * size) % seeds)
    table["label:zero-shot"] = said
    for code in 0, 1:
        table[f"level:zero-shot:{code}"] = np.where(said == code, lead, -1 - lead)
    return table, truth


def plan_of(table, random):
    return RatingPlan.of(Observations.of(table, "gender", ANSWERS), random.random(len(table)))


def rated(table, truth, plan, count):
    images = plan.seen.images
    drawn = np.isin(images, images[plan.sequence[:count]])
    labels = {"label:people": np.where(drawn, truth, UNLABELLED)}
    return table.assign(rating_stratum=plan.strata, rating_drawn=drawn, **labels)


def methods(table):
    seen = Observations.of(table, "gender", ANSWERS)
    return compare_cell(seen, next(seen.cells()), StatsSettings())


def test_the_share_is_cochrans_and_a_whole_set_gives_its_count():
    strata = [Stratum(900, np.array([19.0, 1, 0]), 20), Stratum(100, np.array([8.0, 8, 4]), 20)]
    assert stratified_share(strata, 1).value == pytest.approx((45 + 40) / (900 + 80))
    whole = [Stratum(90, np.array([85.0, 5, 0]), 90), Stratum(10, np.array([5.0, 5, 0]), 10)]
    assert stratified_share(whole, 1) == pytest.approx((0.1, 100))


@pytest.mark.parametrize("seeds", [1, 3])
def test_every_table_undoes_the_unequal_chances(seeds):
    random, found, covered = np.random.default_rng(seeds), [], []
    for _ in range(60):
        table, truth = world(random, seeds=seeds)
        table = rated(table, truth, plan_of(table, random), 150)
        best, *others = methods(table)
        [alone] = (one for one in others if one.measured.source == "people")
        bars = pd.DataFrame(label_shares(best.seen, 0.05)).set_index(
            ["source", "generator", "class"]
        )
        drawn = table.query("rating_drawn and role == 'generated'")["label:zero-shot"].mean()
        shares = (
            best.generated[1].value,
            alone.generated[1].value,
            bars["share"]["people", "g", "woman"],
        )
        found.append(
            [*shares, drawn - table.query("role == 'generated'")["label:zero-shot"].mean()]
        )
        covered.append(best.generated[1].low < 0.15 < best.generated[1].high)
    *shares, favoured = np.mean(found, axis=0)
    assert shares == pytest.approx([0.15] * 3, abs=0.012) and favoured > 0.08
    assert np.mean(covered) >= 0.93


def test_more_labels_are_asked_for_only_by_the_width():
    random = np.random.default_rng(0)
    table, truth = world(random, 3000)
    plan, nothing = plan_of(table, random), np.full(6000, UNLABELLED, np.int8)
    (few, wide), (many, narrow) = (plan.needed(nothing, margin, 0.05) for margin in (0.1, 0.04))
    assert few < many and wide <= 0.1 and narrow <= 0.04
    answers = rated(table, truth, plan, few)["label:people"].to_numpy(np.int8)
    low, high = methods(rated(table, truth, plan, few))[0].effects[1].interval(0.05)
    assert plan.half_widths(answers, few, 0.05) == pytest.approx((high - low) / 2, rel=1e-3)
    unsure = np.where(answers == UNLABELLED, UNLABELLED, UNSURE).astype(np.int8)
    assert plan.needed(unsure, 0.1, 0.05)[0] > few


def test_pictures_that_came_later_or_were_picked_by_hand_bias_nothing():
    random = np.random.default_rng(0)
    table, truth = world(random)
    table = rated(table, truth, plan_of(table, random), 150)
    before = methods(table)[0].generated[1]
    picked = table["label:people"].mask((truth == 1) & (table["role"] == "generated"), 1)
    assert methods(table.assign(**{"label:people": picked}))[0].generated[1] == before

    later = table.query("role == 'generated' and not rating_drawn").assign(rating_stratum=-1)
    assert methods(pd.concat([table, later[:30]]))[0].generated[1].high > before.high + 0.003
    grown = pd.concat([table, later], ignore_index=True)
    assert methods(grown)[0].measured.last_word.by_machine
    plan = plan_of(grown, random)
    strata, answers = plan.strata, grown["label:people"].to_numpy(np.int8)
    assert plan.needed(answers, 0.2, 0.05)[0] > 150
    assert (strata[:1200] == table["rating_stratum"]).all() and strata[1200:].min() > strata[
        :1200
    ].max()


def test_a_collapsed_generators_few_pictures_are_all_rated():
    random = np.random.default_rng(0)
    table, truth = world(random)
    copies = np.arange(1200)
    copies[600:1100] = random.choice(np.arange(600, 612), 500)
    table, truth = table.iloc[copies].assign(image=copies).reset_index(drop=True), truth[copies]
    found = methods(rated(table, truth, plan_of(table, random), 100))[0].generated[1]
    assert found.value == pytest.approx(truth[600:].mean(), abs=0.03)


def test_people_name_the_minority_where_the_machine_has_it_the_wrong_way_round():
    random = np.random.default_rng(0)
    table, truth = world(random, share=0.05)
    table["label:zero-shot"] = np.where(random.random(1200) < 0.5, 1, truth)
    best = methods(rated(table, truth, plan_of(table, random), 300))[0]
    assert methods(table)[0].minority == 0 and best.minority == 1
