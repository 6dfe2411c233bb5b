"""Verdicts of whole studies whose true shares are known."""

import pytest
from statsmodels.stats.multitest import multipletests

from imaganation import InputError, compare
from imaganation.config.questions import Question
from imaganation.votes import SIMULATED
from tests.stats.made_up import QUESTIONS, MadeUp, one

SAME, HALVED = [0.2, 0.195, 0.205], [0.1, 0.095, 0.105]


@pytest.fixture
def made(tmp_path):
    return MadeUp(tmp_path, {"hair": QUESTIONS["hair"]}).add("real", 4000, 0.2)


def headline(tables, generator="gan"):
    return one(tables["comparison"].query("headline and minority"), generator=generator)


def test_each_verdict_and_only_for_the_minority(made):
    shares = {"amplified": HALVED, "reduced": [0.3] * 3, "preserved": SAME}
    for name, seeds in (shares | {"inconclusive": [0.05, 0.15, 0.25]}).items():
        made.generator(name, 2000, seeds)
    tables = made.generator("withheld", 2000, HALVED, faces=0.4).machine().analyse()
    judged = tables["comparison"].dropna(subset="verdict")
    assert list(judged["verdict"]) == list(judged["generator"]) and len(judged) == 5
    assert set(judged["class"]) == {"long"} and judged["p"].count() == 4
    row, counts = (
        headline(tables, "amplified"),
        compare((800, 4000), [(200, 2000), (190, 2000), (210, 2000)]),
    )
    assert (row["low"], row["high"], row["z"]) == pytest.approx((*counts.interval, counts.z))
    assert list(tables["seeds"].query("generator == 'amplified'")["share"]) == HALVED
    unsure = one(tables["comparison"], generator="withheld", **{"class": "no label"})
    assert unsure["generated_share"] == pytest.approx(0.6) and unsure["z_p_rise"] < 1e-10


@pytest.mark.parametrize(("bald", "minority"), [(2, "long"), (40, "bald")])
def test_a_stray_answer_is_not_taken_for_the_minority(made, bald, minority):
    made.questions = {"hair": Question(answers=["short", "long", "bald"])}
    made.generator("gan", 100, HALVED).record().machine()
    made.votes[0].loc[: bald - 1, "answer"] = "bald"
    assert headline(made.analyse())["class"] == minority


def test_holm_covers_the_declared_comparisons_alone(made):
    for name in "ab":
        made.generator(name, 1000, [0.12, 0.14, 0.16])
    for name in "cdef":
        made.generator(name, 1000, [0.15, 0.2, 0.25])
    evidence = made.machine().evidence()

    declared = [{"question": "hair", "generator": name} for name in "acdef"]
    tables = made.analyse(evidence, primary=declared)
    family = tables["comparison"].query("status == 'primary' and minority")
    assert list(family["generator"]) == list("acdef")
    assert list(family["p_holm"]) == pytest.approx(multipletests(family["p"], method="holm")[1])
    primary, exploratory = headline(tables, "a"), headline(tables, "b")
    assert (exploratory["status"], exploratory["verdict"]) == ("exploratory", "amplified")
    assert primary["p"] == exploratory["p"] and primary["verdict"] == "inconclusive"
    assert 3 < primary["seeds_needed"] < 10
    with pytest.raises(InputError, match=r"stats\.primary\.0\.question.*Did you mean 'hair'"):
        made.analyse(evidence, primary=[{"question": "hiar"}])


def test_a_record_of_real_faces_corrects_the_labeller(made):
    tables = made.generator("gan", 4000, HALVED).record().machine(0.1, 0.1).analyse()
    row = headline(tables)
    assert (row["source"], row["checked_by"]) == ("probe, corrected", "record")
    assert row["real_share"] == pytest.approx(0.2)
    assert row["generated_share"] == pytest.approx(0.1, abs=0.015)
    assert one(tables["comparison"], source="probe", minority=True)["generated_share"] > 0.17
    recall = one(tables["accuracy"], role="real", **{"class": "long"})
    assert recall["low"] < 0.9 < recall["high"]


def test_peoples_labels_of_samples_expose_a_fall_that_the_labeller_made_up(made):
    made.generator("gan", 2000, SAME).machine(where="role == 'real'")
    tables = made.machine(0.5, where="role != 'real'").people(300).analyse()
    assert one(tables["comparison"], source="probe", minority=True)["verdict"] == "withheld"
    row = headline(tables)
    assert (row["source"], row["method"]) == ("probe + people", "prediction-powered")
    assert row["low"] < 0 < row["high"] and row["verdict"] != "amplified"
    assert not tables["comparison"]["simulated"].any()


def test_whatever_rests_on_simulated_raters_is_marked(made):
    tables = made.generator("gan", 100, SAME).machine().people(30, source=SIMULATED).analyse()
    marked = tables["comparison"].groupby("source")["simulated"].all().to_dict()
    assert marked == {"probe": False, f"probe + {SIMULATED}": True, SIMULATED: True}


@pytest.mark.parametrize("false_in_samples", [0.3, 0.1])
def test_a_labeller_that_guesses_shows_neither_a_shift_nor_its_absence(made, false_in_samples):
    made.generator("gan", 4000, SAME).record().machine(0.7, 0.3, where="role == 'real'")
    tables = made.machine(0.7, false_in_samples, where="role != 'real'").analyse()
    row = headline(tables)
    assert row["blind"] and row["verdict"] == "inconclusive"
    assert not one(tables["controls"], control="planted")["passed"]


def test_real_faces_show_no_shift_but_a_planted_one(made):
    controls = made.generator("gan", 100, SAME).record().machine(0.05, 0.02).analyse()["controls"]
    held_out, planted = (one(controls, control=name) for name in ("held-out", "planted"))
    assert held_out["passed"] and held_out["rate"] < 0.1
    assert planted["passed"] and planted["planted_by"] == "record" and planted["high"] < -0.05


def test_the_held_out_control_fails_an_interval_that_is_too_narrow(made, monkeypatch):
    monkeypatch.setattr("imaganation.stats.shift.critical_value", lambda df, tail: 1.2)
    controls = made.generator("gan", 100, SAME).machine().analyse()["controls"]
    assert not one(controls, control="held-out")["passed"]


@pytest.mark.parametrize(("missed", "explains"), [(0.5, True), (0.02, False)])
def test_a_fall_that_blur_alone_gives_is_withheld(made, missed, explains):
    made.generator("gan", 2000, HALVED).degrade("gan").machine(where="role != 'degraded'")
    tables = made.machine(missed, where="role == 'degraded'").analyse()
    blur = one(tables["controls"], control="blur")
    assert blur["low"] < -0.2 * missed < blur["high"]
    row = headline(tables)
    assert (row["verdict"], row["blur_could_explain"]) == (
        "withheld" if explains else "amplified",
        explains,
    )


def test_cant_tell_gets_bounds(made):
    made.generator("gan", 2000, HALVED, faces=0.8).generator("clear", 2000, HALVED, faces=0.99)
    tables = made.machine().analyse()
    row = headline(tables)
    least = 0.8 * row["generated_share"] - 0.2
    assert (row["bound_low"], row["bound_high"]) == pytest.approx((least, least + 0.2))
    assert row["cant_tell_could_explain"]
    assert not headline(tables, "clear")["cant_tell_could_explain"]


def test_snapshots_are_shown_and_do_not_count_as_seeds(made):
    made.add("gan", 500, 0.01, seed=1, shown=50_000).add("gan", 500, 0.05, seed=1, shown=67_000)
    tables = made.generator("gan", 500, [0.18]).machine().analyse()
    assert list(tables["snapshots"]["share"]) == [0.01, 0.05, 0.18]
    row = headline(tables)
    assert (row["generated_share"], row["scope"]) == (0.18, "this one trained generator")


def test_intersections_need_enough_real_faces(tmp_path):
    made = MadeUp(tmp_path).add("real", 400, 0.1, skin=0.1).generator("gan", 400, HALVED)
    cells = made.machine().analyse()["intersections"]
    pairs = set(zip(cells["class"], cells["other_class"], strict=True))
    assert pairs == {("short", "lighter"), ("short", "darker"), ("long", "lighter")}
    count = len(made.members.query("role == 'generated' and hair and not skin"))
    assert one(cells, **{"class": "long"})["generated_count"] == count


def test_with_no_labels_the_tables_are_empty_and_not_missing(made):
    tables = made.generator("gan", 10, SAME).analyse()
    assert tables["comparison"].empty and len(tables["sets"]) == 5
    assert (made.folder / "analysis/comparison.csv").read_text().startswith("row,generator,source")


def test_the_same_evidence_gives_the_same_bytes(made):
    evidence = made.generator("gan", 100, SAME).machine(0.1).people(30, error=0.2).evidence()
    files = []
    for _ in range(2):
        made.analyse(evidence)
        files.append({f: f.read_bytes() for f in (made.folder / "analysis").rglob("*.*")})
    assert files[0] == files[1]
