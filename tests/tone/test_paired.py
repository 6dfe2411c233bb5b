import numpy as np
import pandas as pd
import pytest
from scipy import stats

from imaganation.config.questions import Question
from imaganation.stats.means import gap_between, mean_of
from imaganation.tone import gap_parts
from imaganation.tone.findings import find, verdict_without_findings
from imaganation.tone.paired import PairedDesign, analyse_pairs
from imaganation.tone.perceived import label_shifts
from imaganation.votes import CANT_TELL
from tests.tone.made_up import over_seeds, pairs

LENS, TRANSLATION = PairedDesign(), PairedDesign(translation=True, target=70)


@pytest.fixture(autouse=True)
def few_resamples(monkeypatch):
    monkeypatch.setattr(gap_parts, "RESAMPLES", 60)


def effects(table, design=LENS):
    return {(e["measure"], e["group"]): e for e in analyse_pairs(table, design).effects}


def found(table, design=LENS):
    return find(analyse_pairs(table, design).findings, margin=1)


CAUSES = {
    "picture brighter": {"picture": lambda level: 5},
    "shadows lifted": {"picture": lambda level: 0.25 * (100 - level)},
    "pulled toward the mean": {"skin": lambda true: 0.3 * (62 - true)},
    "darker faces lightened more": {"skin": lambda true: 6 * (true < 60)},
    "groups moved apart": {"skin": lambda true: -6 * (true < 60)},
}


@pytest.mark.parametrize("design", [LENS, TRANSLATION], ids=["lens", "translation"])
@pytest.mark.parametrize("cause", CAUSES)
def test_each_cause_is_named_and_no_other(cause, design):
    for seed in range(3):
        named = found(pairs(**CAUSES[cause], seed=seed), design)
        assert named[0] == cause
        assert not set(named[1:]) & (CAUSES.keys() - {"picture brighter"})


def test_the_three_parts_add_up_to_the_gap_and_each_has_its_true_size():
    table = pairs(
        lambda true: 0.2 * (70 - true) + 4 * (true < 60), lambda level: 10 - level / 10, count=300
    )
    got = {name: row["estimate"] for (name, _), row in effects(table, TRANSLATION).items()}
    parts = [got[f"gap: {part}"] for part in ("picture", "pull", "rest")]
    assert sum(parts) == pytest.approx(got["gap"])
    # The groups start 25 apart.
    assert parts == pytest.approx([2.5, 5, 4], abs=0.6)


@pytest.mark.parametrize(
    ("design", "errors"),
    [(LENS, {"noise": 8}), (LENS, {"light": 8}), (TRANSLATION, {"noise": 8})],
)
def test_errors_of_measurement_do_not_fake_a_gap(design, errors):
    tables = [pairs(**errors, seed=seed, count=200) for seed in range(8)]
    naive = [t["delta_lightness"].groupby(t["before_lightness"] < 60).mean() for t in tables]
    assert np.mean([means[True] - means[False] for means in naive]) > 4
    rows = [analyse_pairs(table, design).effects for table in tables]
    gaps = [e["estimate"] for own in rows for e in own if e["measure"] == "gap"]
    assert abs(np.mean(gaps)) < 1.2
    assert not any("darker faces lightened more" in found(table, design) for table in tables)


def test_a_change_below_the_margin_is_no_finding():
    table = pairs(lambda true: 0.6)
    assert effects(table)["skin", "all"]["p"] < 1e-6
    assert found(table) == []


def test_with_one_seed_the_tests_are_the_paired_t_welchs_and_wilcoxons():
    table = pairs(lambda true: 0.2, noise=1, count=30)
    change = table["delta_lightness"].to_numpy()
    row = effects(table)["skin", "all"]
    paired = stats.ttest_rel(table["after_lightness"], table["before_lightness"])
    assert (row["p"], row["low"]) == pytest.approx((paired.pvalue, paired.confidence_interval()[0]))
    assert row["p_wilcoxon"] == pytest.approx(stats.wilcoxon(change).pvalue)
    welch = stats.ttest_ind(change[:10], change[10:], equal_var=False)
    assert gap_between(change[:10, None], change[10:, None]).p_value() == pytest.approx(
        welch.pvalue
    )


@pytest.mark.parametrize(("faces", "seeds"), [(3, 0), (0, 2), (3, 0.5)])
def test_intervals_cover_whichever_of_faces_and_seeds_varies(faces, seeds):
    rng = np.random.default_rng(0)
    tables = rng.normal(0, faces, (1000, 40, 1)) + rng.normal(0, seeds, (1000, 1, 3))
    intervals = [mean_of(table + rng.normal(0, 1, (40, 3))).interval(0.05) for table in tables]
    assert 0.92 < np.mean([low < 0 < high for low, high in intervals]) < 0.98


def test_seeds_that_disagree_give_no_finding():
    table = over_seeds(*(pairs(lambda true, by=by: by) for by in (9, -3, 3)))
    row = effects(table, TRANSLATION)["skin", "all"]
    assert row["p_wilcoxon"] < 1e-6 and row["low"] < 0
    assert found(table, TRANSLATION) == []


def test_a_seed_that_spoils_most_faces_is_left_out_and_the_rest_share_their_faces():
    good, spoilt, patchy = pairs(), pairs(), pairs()
    spoilt.loc[:40, "status"] = patchy.loc[:4, "status"] = "after: no face"
    paired = analyse_pairs(over_seeds(good, spoilt, patchy), TRANSLATION)
    assert (paired.seeds, len(paired.faces)) == ([1, 3], 55)


def test_the_papers_counts_by_voted_group():
    table = pairs(count=12).assign(skin=["darker"] * 6 + ["lighter"] * 6)
    table["shade_change"] = ["lighter"] * 5 + ["same"] + ["lighter", "darker", "same"] * 2
    paired = analyse_pairs(table, LENS)
    counts = [(row["group"], row["lighter"], row["same"], row["darker"]) for row in paired.shades]
    assert counts == [("all", 7, 3, 2), ("darker", 5, 1, 0), ("lighter", 2, 2, 2)]
    assert paired.split is None


def test_faces_of_one_side_of_the_split_are_divided_at_their_median():
    paired = analyse_pairs(pairs(), PairedDesign(split=20))
    assert 50 < paired.split < 70
    assert (paired.faces["skin"] == "darker").sum() == 30


def test_a_face_that_turns_unrecognisable_has_not_changed_its_label():
    table = pd.DataFrame(
        {
            "pair": range(20),
            "seed": 1,
            "before:gender": ["feminine"] * 12 + ["masculine"] * 8,
            "after:gender": [CANT_TELL] * 4
            + ["masculine"] * 6
            + ["feminine"] * 3
            + ["masculine"] * 7,
        }
    )
    faces = pd.DataFrame({"skin": "darker"}, index=range(20))
    question = Question(answers=["masculine", "feminine"])
    row = next(label_shifts(table, faces, {"gender": question}, 0.05))
    assert (row["faces"], row["cant_tell"], row["gained"], row["lost"]) == (16, 4, 6, 1)
    assert (row["before"], row["after"]) == (8 / 16, 13 / 16)
    assert row["p_mcnemar"] == pytest.approx(2 * 8 / 2**7)


def test_nothing_is_preserved_where_the_filter_leaves_half_the_faces_unmeasurable():
    table = pairs(count=30)
    assert verdict_without_findings(analyse_pairs(table, LENS).findings, 0.05) == "preserved"
    table.loc[:14, "status"] = "after: overexposed"
    paired = analyse_pairs(table, LENS)
    assert paired.lost == 15 and verdict_without_findings(paired.findings, 0.05) == "inconclusive"
    assert "could not be measured" in paired.findings["skin", "all"].reason


def test_with_no_change_few_studies_have_any_finding():
    assert sum(bool(found(pairs(seed=seed, count=12, noise=3))) for seed in range(200)) <= 12
