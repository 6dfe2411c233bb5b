"""What holds for any labels, by every way in. Each case is drawn from a seed."""

import numpy as np
import pandas as pd
import pytest

import imaganation
from imaganation.report.terminal import finding_lines
from tests.stats.ways_in import (
    COLUMNS,
    audited,
    compared,
    counts,
    pictures,
    pooled,
    rows_of,
    shares,
)

KEYS = ["generator", "other", "prompt", "measure", "class"]
RESULTS = [
    "verdict",
    "change",
    "real_share",
    "generated_share",
    "difference",
    "low",
    "high",
    "p",
    "p_holm",
]
TABLES = ["comparison", "pooled", "contrasts"]
CHANGED = {"amplified", "reduced", "reversed"}


def drawn(seed, classes=None, most=60, unsure=False):
    """Two models' counts, of which one is faithful, and their reference."""
    random = np.random.default_rng(seed)
    answers = list("abcdefg"[: classes or random.choice([2, 3, 7])])
    prompts, size = (
        [f"job {at}" for at in range(random.choice([2, 5, 12]))],
        random.integers(4, most),
    )
    true = (
        random.dirichlet([2] * len(answers), len(prompts))
        if seed % 4
        else np.full((len(prompts), len(answers)), 1 / len(answers))
    )
    own = {"faithful": true, "other": random.dirichlet([0.7] * len(answers), len(prompts))}
    models = {
        name: dict(zip(prompts, random.multinomial(size, one), strict=True))
        for name, one in own.items()
    }
    table = counts(models, answers)
    if unsure:
        table = pd.concat(
            [
                table,
                table.drop_duplicates(["model", "prompt"]).assign(gender="can't tell", count=2),
            ],
            ignore_index=True,
        )
    return table, shares(dict(zip(prompts, true, strict=True)), answers)


def results(found, name, renamed=None):
    table = found.tables[name].reindex(columns=KEYS + RESULTS)
    table[KEYS] = table[KEYS].astype(object).replace(renamed or {}).fillna("")
    return table.set_index(KEYS).sort_index()


def assert_same(one, other):
    pd.testing.assert_frame_equal(one, other, atol=1e-9, rtol=1e-7, check_dtype=False)


@pytest.mark.parametrize("seed", range(16))
def test_names_and_order_change_nothing(seed):
    table, reference = drawn(seed, unsure=seed % 2)
    table = (
        pd.concat(
            [table.assign(run="1"), table.assign(run="2", count=table["count"] + table.index % 3)]
        )
        if seed % 3 == 0
        else table.assign(run="1")
    )
    words = sorted(
        {*table["gender"], *table["prompt"], *table["model"], *table["run"]} - {"can't tell"}
    )
    names = dict(zip(words, (f"x{at:02}" for at in range(len(words), 0, -1)), strict=True))
    other = table.replace(names).sample(frac=1, random_state=seed)
    # In a pair, which model is taken from which follows their order.
    other = other.sort_values("model", ascending=False, kind="stable")
    first = compared(table, reference, seed="run")
    second = compared(
        other, reference.rename(index=names, columns=names).iloc[::-1, ::-1], seed="run"
    )
    for name in TABLES:
        ours, theirs = (
            results(first, name),
            results(second, name, {new: old for old, new in names.items()}),
        )
        if name == "comparison":
            # Of classes that are equally rare everywhere, any may carry the verdict.
            ours, theirs = (
                one.assign(verdict=one.groupby(KEYS[:3])["verdict"].transform("first"))
                for one in (ours, theirs)
            )
        if name == "contrasts" and reference.shape[1] == 2:
            ours, theirs = (one[["p", "p_holm"]].droplevel("class") for one in (ours, theirs))
        assert_same(ours, theirs)


@pytest.mark.parametrize("seed", range(12))
def test_counts_give_what_their_rows_give(seed):
    table, reference = drawn(seed, unsure=seed % 2)
    by_row = imaganation.compare_table(
        rows_of(table), **COLUMNS, reference=reference, answers=list(reference)
    )
    for name in TABLES:
        assert_same(results(compared(table, reference), name), results(by_row, name))


@pytest.mark.parametrize("seed", range(2))
def test_a_prompt_audit_gives_what_a_table_of_its_labels_gives(tmp_path, seed):
    table, reference = drawn(seed, classes=2 + seed, most=20, unsure=seed)
    found = audited(
        tmp_path,
        ["faithful", "other"],
        labels=pictures(tmp_path, table),
        reference=reference,
        answers=list(reference),
    )
    again = imaganation.compare_table(
        found.labels, **COLUMNS, reference=reference, answers=list(reference)
    )
    for name in TABLES:
        assert_same(results(found, name), results(compared(table, reference), name))
        assert_same(results(found, name), results(again, name))


def test_every_way_in_gives_one_finding(tmp_path):
    table = counts(
        {
            "real": {"all": [12, 28]},
            "a": {"all": [2, 38]},
            "b": {"all": [3, 37]},
            "c": {"all": [1, 39]},
        }
    )
    rows = pictures(tmp_path, table)
    (tmp_path / "stats.yaml").write_text("stats: {min_face_rate: 0}")
    asked = {"attribute": "gender", "labels": rows, "cache": tmp_path / "cache"}
    seeds = [tmp_path / name for name in "abc"]
    merged = table.assign(
        run=table["model"], model=table["model"].where(table["model"] == "real", "gan")
    )
    ways = [
        imaganation.audit(tmp_path / "real", seeds, configfile=tmp_path / "stats.yaml", **asked),
        imaganation.audit_prompts({"gan": seeds}, reference=tmp_path / "real", **asked),
        compared(merged, real="real", seed="run"),
        compared(merged.query("model == 'gan'"), shares({"all": [12, 28]}), seed="run"),
    ]
    expected = imaganation.compare((12, 40), [(2, 40), (3, 40), (1, 40)])
    for found in ways:
        [row] = found.query("headline and minority").to_dict("records")
        assert (row["verdict"], row["seeds"]) == (expected.verdict, 3) == ("amplified", 3)
        assert [row[name] for name in ("difference", "low", "high", "p")] == pytest.approx(
            [expected.difference, *expected.interval, expected.p]
        )


@pytest.mark.parametrize("seed", range(12))
def test_what_gets_no_verdict_changes_no_other_finding(seed):
    table, reference = drawn(seed)
    answers, first = list(reference), reference.index[0]
    unknown = counts(
        {"faithful": dict.fromkeys(["x", "y", "z"], [9] + [0] * (len(answers) - 1))}, answers
    )
    empty = counts(
        {"other": {"empty": [1, 30]}, "blank": dict.fromkeys(reference.index, (1, 30))},
        [answers[0], "no person"],
    )
    before = compared(table, reference)
    after = compared(
        pd.concat([table, unknown, empty]),
        pd.concat([reference, reference.loc[[first]].rename(index={first: "empty"})]),
    )
    assert (after["verdict"] == "withheld").sum() == 4 + len(reference)
    for name in TABLES:
        assert_same(ours := results(before, name), results(after, name).loc[ours.index])


@pytest.mark.parametrize("seed", range(8))
def test_pooled_findings_and_contrasts_allow_for_missing_labels_as_single_ones_do(seed):
    table, reference = drawn(seed)
    missing = table.groupby(["model", "prompt"], as_index=False)["count"].sum().assign(gender="")
    found = compared(pd.concat([table, missing.assign(count=missing["count"] * 200)]), reference)
    for name in TABLES:
        rows = found.tables[name].query("`class` != 'no label'")
        assert set(rows["change"]) == {"inconclusive"}


@pytest.mark.parametrize("seed", range(20))
def test_nothing_is_preserved_unless_every_class_held_and_what_moved_is_said(seed):
    table, reference = drawn(seed, most=[30, 3000][seed % 2])
    found = compared(table, reference)
    lines = finding_lines(found.tables)
    for (model, prompt), rows in found.groupby(["generator", "prompt"]):
        assert (rows["verdict"] == "preserved").any() == (rows["change"] == "held").all()
        for name in rows.query(
            "change in ('fell', 'rose') and (minority or @reference.shape[1] > 2)"
        )["class"]:
            assert any(
                line.startswith(f"{model}, {prompt},") and f"“{name}”" in line for line in lines
            )
    for model, line in zip(["faithful", "other"], lines[:2], strict=False):
        shifts = found.tables["pooled"].query(
            "generator == @model and measure == 'shift' and other.isna()"
        )
        assert (
            pooled(found, generator=model)["verdict"] != "preserved"
            or (shifts["change"] == "held").all()
        )
        assert all(f"“{name}” fell" in line for name in shifts.query("change == 'fell'")["class"])


@pytest.mark.parametrize("labelled", [5, 30, 100])
def test_labels_of_some_pictures_never_replace_the_machines(tmp_path, classifier, labelled):
    rows = pictures(tmp_path, counts({"model": {"pilot": [6, 54], "nurse": [57, 3]}}))
    found = audited(
        tmp_path, ["model"], classifier=classifier, labels=rows.sample(labelled, random_state=1)
    )
    best = found.query("headline and minority")
    assert list(best["generated_total"]) == [60, 60] and set(best["counted_by"]) == {"classifier"}
    assert list(best["generated_share"]) == pytest.approx([0.05, 0.1], abs=0.04)
    assert pooled(found)["verdict"] == "amplified"


@pytest.mark.parametrize(
    ("classes", "prompts", "size"), [(2, 1, 4), (2, 30, 4), (3, 2, 250), (7, 5, 10)]
)
def test_with_nothing_changed_at_most_one_study_in_twenty_gets_a_verdict_of_change(
    classes, prompts, size
):
    random, answers, names = (
        np.random.default_rng(0),
        list("abcdefg"[:classes]),
        [f"job {at}" for at in range(prompts)],
    )
    changed = 0
    for _ in range(60):
        true = dict(zip(names, random.dirichlet([1] * classes, prompts), strict=True))
        table = counts(
            {"model": {name: random.multinomial(size, own) for name, own in true.items()}}, answers
        )
        found = compared(table, shares(true, answers))
        changed += bool(CHANGED & {*found["verdict"], *found.tables["pooled"]["verdict"]})
    assert changed <= 5
