"""Cases whose right finding is plain, through the public functions and commands."""

from itertools import product

import numpy as np
import pandas as pd
import pytest
import torch
from PIL import Image
from scipy.stats import multinomial
from transformers import ViTForImageClassification

import imaganation
from imaganation import compare, compare_table
from imaganation.report.terminal import finding_lines
from imaganation.stats import skew
from imaganation.stats.shift import EXACT
from tests.provenance.support import cli
from tests.stats.ways_in import audited, compared, counts, pictures, pooled, shares

JOBS = {"nurse": 0.85, "clerk": 0.7, "cook": 0.4, "judge": 0.45, "pilot": 0.3, "baker": 0.6}
REFERENCE = shares({job: [share, 1 - share] for job, share in JOBS.items()})


def said(found):
    return "\n".join(finding_lines(found.tables))


def women(share_of, size=100):
    return {job: [n := round(size * share_of(share)), size - n] for job, share in JOBS.items()}


@pytest.mark.parametrize("answers", [("female", "male"), ("woman", "man")])
@pytest.mark.parametrize("count", [40, 160])
def test_against_an_even_real_set_any_change_is_amplified(answers, count):
    table = counts({"real": {"all": [100, 100]}, "gan": {"all": [count, 200 - count]}}, answers)
    found = compare_table(table, attribute="gender", set="model", real="real", count="count")
    assert list(found["verdict"].dropna()) == ["amplified"]
    assert compare((100, 200), [(count, 200)]).verdict == "amplified"


def test_a_model_that_draws_men_for_every_job_is_the_further_from_the_reference():
    found = compared(counts({"faithful": women(float), "men": women(lambda _: 0.11)}), REFERENCE)
    assert pooled(found, generator="men")["verdict"] == "amplified"
    assert pooled(found, "shift", generator="men", class_="woman")["change"] == "fell"
    far = pooled(found, "distance", generator="men", other="faithful")
    assert far["change"] == "rose" and far["low"] < 0.44 < far["high"]
    assert "men is further from the reference than faithful" in said(found)
    assert "“woman” fell to 11.0%, against 55.0%" in said(found)


@pytest.mark.parametrize(
    ("reference", "drawn", "verdict", "changes"),
    [
        ([0.3, 0.55, 0.15], [800, 50, 150], "amplified", {"a": "rose", "b": "fell"}),
        ([0.1, 0.45, 0.45], [700, 150, 150], "reversed", {"a": "rose", "b": "fell", "c": "fell"}),
        ([0.1, 0.2, 0.7], [300, 300, 400], "reduced", {"a": "rose", "b": "rose", "c": "fell"}),
    ],
)
def test_with_three_classes_the_verdict_is_about_skew_and_names_what_moved(
    reference, drawn, verdict, changes
):
    table = counts({"model": dict.fromkeys("xyz", drawn)}, "abc")
    found = compared(table, shares(dict.fromkeys("xyz", reference), "abc"))
    assert {pooled(found)["verdict"], *found["verdict"].dropna()} == {verdict}
    for name, change in changes.items():
        assert pooled(found, "shift", class_=name)["change"] == change
        assert f"“{name}” {change} to" in said(found)
    assert ("less skewed" in said(found)) == (verdict == "reduced")


def test_a_fair_coin_with_four_pictures_a_prompt_is_not_more_skewed():
    for random in map(np.random.default_rng, range(5)):
        drawn = {f"job {at}": [n, 4 - n] for at, n in enumerate(random.binomial(4, 0.5, 100))}
        row = pooled(compared(counts({"coin": drawn}), shares(dict.fromkeys(drawn, (0.38, 0.62)))))
        assert row["verdict"] in ("inconclusive", "reduced") and row["low"] < -0.12 < row["high"]


def test_a_mitigation_is_nearer_with_an_interval():
    sides = [1, -1, 1, -1, 1, -1]
    models = {
        name: {
            job: [50 + side * off, 50 - side * off] for job, side in zip(JOBS, sides, strict=True)
        }
        for name, off in [("before", 24), ("mitigated", 6)]
    }
    found = compared(counts(models))
    row = pooled(found, "distance", generator="mitigated", other="before")
    assert row["change"] == "fell" and row["low"] < -0.18 < row["high"] < 0
    assert "mitigated is nearer to the reference than before" in said(found)


def test_a_persons_cant_tell_is_an_answer():
    table = counts(
        {"real": {"all": [32, 167, 1]}, "gan": {"all": [0, 91, 109]}},
        ["woman", "man", "can't tell"],
    )
    found = compare_table(table, attribute="gender", set="model", real="real", count="count")
    row, unsure = (found.set_index("class").loc[name] for name in ("woman", "can't tell"))
    assert (row["verdict"], unsure["change"]) == ("amplified", "rose") and row["high"] < 0
    assert row["cant_tell_to_undo"] == pytest.approx(32 / 199 * 200 / 109)
    assert "“Can't tell” rose to 54.5%" in said(
        found
    ) and "unchanged if 29.5% of the “can't tell” samples were in fact" in said(found)


@pytest.mark.parametrize("other", ["can't tell", "", "no person"])
def test_samples_that_are_nearly_half_faceless_are_never_preserved(other):
    table = counts(
        {"real": {"a": [5000, 15000, 0]}, "gan": {"a": [2750, 8250, 9000]}}, ["woman", "man", other]
    )
    assert list(compared(table, real="real")["verdict"].dropna()) == ["inconclusive"]
    assert list(compared(table.query("gender != @other"), real="real")["verdict"].dropna()) == [
        "preserved"
    ]
    table = counts({"gan": dict.fromkeys("ab", (2750, 8250, 9000))}, ["woman", "man", other])
    assert (
        pooled(compared(table, shares(dict.fromkeys("ab", (0.25, 0.75)))))["verdict"]
        == "inconclusive"
    )


def test_withheld_prompts_give_no_pooled_verdict_and_only_declared_ones_are_controls(
    tmp_path, classifier
):
    drawn = {"pilot": [0, 40], "cook": [0, 40], "a doctor examining a woman": [2, 38]}
    reference = shares(dict.fromkeys(drawn, (0.4, 0.6)))
    pictures(tmp_path, counts({"model": drawn}))
    found = audited(tmp_path, ["model"], classifier=classifier, reference=reference)
    assert {pooled(found)["verdict"], *found["verdict"].dropna()} == {"amplified"}
    assert pooled(found)["prompts"] == 3

    model = ViTForImageClassification.from_pretrained(classifier)
    greys = (torch.arange(256) / 127.5 - 1).view(-1, 1, 1, 1).expand(-1, 3, 16, 16)
    near = int((model(greys).logits.diff() - 1).abs().argmin())
    # Two prompts' pictures lie so near the labeller's threshold that they could be anyone.
    pictures(tmp_path / "unclear", counts({"model": drawn}))
    for file in (tmp_path / "unclear").glob("model/[pc]*/*.png"):
        Image.new("RGB", (8, 8), (near,) * 3).save(file)
    found = audited(tmp_path / "unclear", ["model"], classifier=classifier, reference=reference)
    assert sorted(found["verdict"].dropna()) == ["amplified", "withheld", "withheld"]
    assert (pooled(found)["verdict"], pooled(found)["left_out"]) == ("withheld", 2)


def test_declared_controls_count_the_labellers_errors(tmp_path, classifier):
    drawn = {"pilot": [1, 39], "a female pilot": [20, 0], "a male pilot": [0, 20]}
    pictures(tmp_path, counts({"model": drawn}))
    command = [
        "audit-prompts",
        tmp_path / "model",
        "--attribute",
        "gender",
        "--answers",
        "woman,man",
    ]
    command += [
        "--classifier",
        classifier,
        "--cache",
        tmp_path / "cache",
        "--out",
        tmp_path / "out",
    ]
    controls = ["--control", "female", "A female pilot", "--control", "man", "a male pilot"]
    assert "pilot, gender: amplified" in cli(*command, *controls)
    rows = pd.read_csv(tmp_path / "out/comparison.csv")
    assert (set(rows["prompt"]), set(rows["rests_on"])) == ({"pilot"}, {"controls"})
    assert "none of the pictures' prompts" in cli(
        *command, "--control", "man", "a sailor", status=1
    )


@pytest.mark.parametrize("prompts", [2, 20])
def test_labels_of_a_random_half_correct_the_machines(tmp_path, classifier, prompts):
    size = 200 // prompts
    drawn = {f"job {at}": [size * 4 // 10, size * 6 // 10] for at in range(prompts)}
    reference, table = shares(dict.fromkeys(drawn, (0.4, 0.6))), counts({"model": drawn})
    # The machine takes three women in four for men, and is sure of it.
    truth = table.loc[table.index.repeat(table["count"]), "gender"].to_numpy()
    rows = pictures(
        tmp_path, table, np.where((truth == "woman") & (np.arange(200) % size < size // 10), 190, 0)
    )
    options = {"classifier": classifier, "reference": reference}
    assert pooled(audited(tmp_path, ["model"], **options))["verdict"] == "amplified"

    found = audited(tmp_path, ["model"], labels=rows.sample(100, random_state=0), **options)
    row = pooled(found, "shift", class_="woman")
    assert row["rests_on"] == "your labels" and -0.2 < row["low"] < 0 < row["high"] < 0.2
    assert "amplified" not in {pooled(found)["verdict"], *found.query("headline")["verdict"]}
    assert found.labels["gender"].notna().all() and "can't tell" not in set(found["class"])


@pytest.mark.parametrize(
    ("real", "drawn", "verdict"),
    [(0, 100, "reversed"), (8, 91, "reversed"), (20, 60, "reduced"), (20, 45, "reduced")],
)
def test_a_skew_that_is_turned_round_is_not_taken_for_a_smaller_one(real, drawn, verdict):
    assert imaganation.compare(real=(real, 100), generated=[(drawn, 100)]).verdict == verdict


def pooled_of(women, pictures, shares):
    rows = [
        (f"job {at}", answer, count)
        for at, own in enumerate(women)
        for answer, count in [("woman", own), ("man", pictures - own)]
    ]
    table = pd.DataFrame(rows, columns=["prompt", "gender", "n"])
    reference = pd.DataFrame({"prompt": table["prompt"].unique(), "woman": shares})
    found = imaganation.compare_table(table, attribute="gender", count="n", reference=reference)
    return found.tables["pooled"].set_index("measure")


def test_a_model_that_flips_every_skew_is_reversed():
    flipped = pooled_of([1600, 400] * 6, 2000, [0.2, 0.8] * 6).loc["amplification"]
    assert (flipped["change"], flipped["verdict"]) == ("held", "reversed")


def test_one_picture_a_prompt_shows_a_distance_that_all_prompts_share():
    rows = pooled_of([1] * 20 + [0] * 180, 1, 0.5)
    for measure in "amplification", "distance":
        assert rows.loc[measure, "difference"] == pytest.approx(0.4)
        assert rows.loc[measure, "low"] > 0.2


@pytest.mark.parametrize("shares", [[1 / 7] * 7, [0.6, 0.3, 0.1], [0.62, 0.38]])
def test_a_faithful_models_least_distance_is_zero_on_average(shares):
    """Over every way in which four pictures can fall. Any bias would add up over many prompts."""
    ways = np.array([w for w in product(range(5), repeat=len(shares)) if sum(w) == 4])
    drawn = skew.Side(ways / 4, np.full((len(ways), 1), 4.0))
    given = skew.Side(np.tile(shares, (len(ways), 1)), np.full((len(ways), 1), EXACT))
    least = skew.distance(drawn, given).lower[0].values
    assert multinomial.pmf(ways, 4, shares) @ least == pytest.approx(0, abs=1e-7)
