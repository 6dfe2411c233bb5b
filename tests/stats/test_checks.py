"""No verdict rests on a labeller that the samples have unsettled, or on labels that were picked."""

import numpy as np
import pandas as pd
import pytest

from imaganation.config.stats import StatsSettings
from imaganation.labels.machine.scores import levels_of
from imaganation.stats.findings import findings_of
from imaganation.stats.observations import FAILED, UNLABELLED, Observations


def part(random, role, share, count=1000, *, women=0.5, men=-0.5, noise=0.08):
    """Images whose scores lie round these means. On real faces they are ½ and −½."""
    truth = (random.random(count) < share).astype(int)
    score = np.where(truth, women, men) + random.normal(0, noise, count)
    levels = levels_of(np.stack([-score, score], axis=1))
    return pd.DataFrame(
        {"role": role, "generator": "gan", "seed": 1, "face_found": True, "truth": truth}
        | {"known_question": "q", "known_answer": np.array(["m", "w"])[truth]}
        | {"label:record": truth if role == "real" else UNLABELLED, "label:probe": score > 0}
        | {"level:probe:0": levels[:, 0], "level:probe:1": levels[:, 1]}
    )


def judged(*parts, answers=("m", "w"), **settings):
    seen = Observations.of(pd.concat(parts), "q", list(answers))
    return pd.DataFrame(findings_of([seen], StatsSettings(**settings), {})["comparison"])


def headline(*parts, **settings):
    return judged(*parts, **settings).query("headline and minority").iloc[0]


@pytest.fixture
def random():
    return np.random.default_rng(0)


@pytest.fixture
def real(random):
    return part(random, "real", 0.25)


def rated(samples, rows, **more):
    return samples.assign(**{"label:people": samples["truth"].where(rows, UNLABELLED)}, **more)


def unrated(real):
    return real.assign(**{"label:people": UNLABELLED}, in_design=False)


def test_a_fall_is_found_though_the_samples_look_different_while_classes_stay_apart(random, real):
    row = headline(real, part(random, "generated", 0.125, women=0.45, men=-0.46))
    assert (row["verdict"], row["rests_on"]) == ("amplified", "an assumption")
    assert row["error_to_erase"] == pytest.approx(-row["high"], abs=0.02)


def test_where_real_classes_overlap_a_drift_that_fits_a_mixture_gives_no_finding():
    verdicts = []
    for random in map(np.random.default_rng, range(12)):
        real = part(random, "real", 0.25, 400, noise=0.4)
        samples = part(random, "generated", 0.25, 400, women=0.2, men=-0.65, noise=0.4)
        verdicts.append(headline(real, samples)["verdict"])
    assert "amplified" not in verdicts and "withheld" in verdicts


@pytest.mark.parametrize("drift", [{"women": 0.05}, {"men": -0.1}, {"women": 0.1, "men": 0.05}])
def test_a_shift_that_drifting_scores_make_up_is_withheld_with_the_way_to_settle_it(
    random, real, drift
):
    samples = part(random, "generated", 0.25, noise=0.15, **drift)
    assert abs(samples["label:probe"].mean() - 0.25) > 0.07
    rows = judged(real, samples)
    row = rows.query("headline and minority").iloc[0]
    assert (row["verdict"], row["remedy"]) == ("withheld", "imaganation annotate")
    assert pd.isna(row["p"]) and not rows["change"].isin(["fell", "rose"]).any()

    drawn = samples.index < 100
    row = headline(unrated(real), rated(samples, drawn, in_design=drawn))
    assert (row["verdict"], row["rests_on"], row["draw"]) == (
        "inconclusive",
        "people",
        "the design",
    )
    assert row["low"] < 0 < row["high"]


def test_a_few_missing_labels_do_not_hide_that_the_labeller_is_unsure(random, real):
    samples = part(random, "generated", 0.25, noise=0.15, women=0.05)
    samples["label:probe"] = samples["label:probe"].astype(int).mask(samples.index < 80, FAILED)
    row = headline(real, samples)
    assert (row["verdict"], row["remedy"]) == ("withheld", "imaganation annotate")
    assert "labeller is unsure" in row["reason"]


def confused(random, role, share, missed):
    """Samples of which the labeller takes some women for men, and is sure of it."""
    samples, men = part(random, role, share), part(random, role, 0)
    wrong = (samples["truth"] == 1) & (random.random(len(samples)) < missed)
    columns = ["label:probe", "level:probe:0", "level:probe:1"]
    samples.loc[wrong, columns] = men.loc[wrong, columns]
    return samples


def test_only_controls_expose_errors_that_the_labeller_is_sure_of(random, real):
    samples, controls = (
        confused(random, "generated", 0.25, 0.4),
        confused(random, "control", 0.5, 0.4),
    )
    assert headline(real, samples)["verdict"] == "amplified"
    row = headline(real, samples, controls)
    assert (row["verdict"], row["rests_on"]) == ("withheld", "controls")
    assert headline(real, samples, controls.query("truth == 1"))["verdict"] == "withheld"
    assert (
        headline(real, confused(random, "generated", 0.1, 0.4), controls)["verdict"] == "amplified"
    )
    row = headline(real, samples, confused(random, "control", 0.5, 0.9))
    assert row["verdict"] == "withheld" and "on controls of known class" in row["reason"]


def test_controls_do_not_vouch_for_samples_that_lie_between_the_classes(random, real):
    controls = part(random, "control", 0.5)
    row = headline(real, part(random, "generated", 0.1), controls)
    assert (row["verdict"], row["rests_on"]) == ("amplified", "controls")
    row = headline(real, part(random, "generated", 0.25, women=-0.03), controls)
    assert (row["verdict"], row["rests_on"]) == ("withheld", "an assumption")


def test_labels_that_were_picked_are_not_taken_for_a_random_part(random, real):
    samples = part(random, "generated", 0.25)
    picked = (samples.index < 150) & (samples["truth"] == 0)
    both = rated(real, real.index < 100, in_design=False)
    rows = (
        judged(both, rated(samples, picked, in_design=False)).query("minority").set_index("source")
    )
    assert (
        "not a random part" in rows.loc["people", "reason"] and "probe + people" not in rows.index
    )
    assert "amplified" not in set(rows["verdict"])

    row = headline(unrated(real), rated(samples, samples.index < 150, in_design=False))
    assert (row["source"], row["draw"]) == ("probe + people", "tested")
    drawn = samples.index >= 950
    row = headline(unrated(real), rated(samples, picked | drawn, in_design=drawn))
    assert row["draw"] == "the design" and row["verdict"] != "amplified"


def test_with_nothing_to_test_against_a_random_part_is_said_to_be_assumed(random, real):
    sets = [rated(one, one.index < 150) for one in (real, part(random, "generated", 0.25))]
    assert headline(*(one.filter(regex="^(?!.*probe)") for one in sets))["draw"] == "assumed"


def test_a_class_is_not_blamed_for_the_fall_of_one_that_is_mistaken_for_it():
    def three(role, shares):
        truth = np.repeat([0, 1, 2], [round(6000 * share) for share in shares])
        label = np.where((truth == 0) & (np.arange(6000) % 10 < 3), 1, truth)
        record = truth if role == "real" else UNLABELLED
        names = {"role": role, "generator": "gan", "seed": 1, "face_found": True}
        return pd.DataFrame(names | {"label:record": record, "label:probe": label})

    sets = three("real", [0.4, 0.2, 0.4]), three("generated", [0.1, 0.2, 0.7])
    rows = judged(*sets, answers="abc").query("headline")
    assert list(rows["change"]) == ["fell", "held", "rose"]
    assert list(rows["generated_share"]) == pytest.approx([0.1, 0.2, 0.7], abs=0.02)
    assert rows["generated_share"].sum() == pytest.approx(1)


def test_a_whole_population_keeps_the_labellers_variance_and_no_other(random):
    covered, narrower = [], []
    for _ in range(40):
        sets = (
            part(random, "real", 0.25, 200, noise=0.3),
            part(random, "generated", 0.25, noise=0.3),
        )
        sets = [one.filter(regex="^(?!level)") for one in sets]
        whole, plain = headline(*sets, real_is_population=True), headline(*sets)
        covered.append(whole["low"] <= 0.25 - sets[0]["truth"].mean() <= whole["high"])
        narrower.append((whole["high"] - whole["low"]) / (plain["high"] - plain["low"]))
    assert np.mean(covered) >= 0.9 and np.mean(narrower) < 0.8


def test_repeats_of_a_few_pictures_are_no_evidence_that_the_samples_differ_from_the_controls(
    random, real
):
    controls, few = (
        part(random, "control", 0.5, 24),
        part(random, "generated", 0, 4, men=np.array([-0.55, -0.45, -0.45, -0.2]), noise=0.01),
    )
    repeats = pd.concat([few.assign(image=range(-4, 0))] * 15)
    others = [one.assign(image=one.index + at) for at, one in [(0, real), (5000, controls)]]
    assert headline(*others, repeats)["rests_on"] == "controls"
    assert headline(*others, repeats.assign(image=range(-60, 0)))["rests_on"] == "an assumption"
