"""`compare --table`, and verdicts that say what happened to every class."""

import numpy as np
import pandas as pd
import pytest

from imaganation import InputError, compare, compare_table
from tests.provenance.support import cli

OPTIONS = {"attribute": "group", "set": "model", "real": "train"}


def rows(model, counts, **more):
    groups = np.repeat(list(counts), list(counts.values()))
    return pd.DataFrame({"model": model, "group": groups, **more})


def table_of(real, generated):
    return pd.concat([rows("train", real), rows("gan", generated)])


def by_class(table, **options):
    return compare_table(table, **OPTIONS, **options).set_index("class")


@pytest.mark.parametrize(
    ("count", "verdict", "change"),
    [(50, "amplified", "fell"), (400, "reduced", "rose"), (900, "reversed", "rose")],
)
def test_two_classes_give_what_their_counts_give(count, verdict, change):
    found = by_class(table_of({"a": 800, "b": 200}, {"a": 1000 - count, "b": count}))
    counts = compare((200, 1000), [(count, 1000)])
    assert (found.loc["b", "verdict"], counts.verdict) == (verdict, verdict)
    assert tuple(found.loc["b", ["low", "high"]]) == pytest.approx(counts.interval)
    assert found.loc["b", "change"] == change != found.loc["a", "change"] != "inconclusive"
    assert pd.isna(found.loc["a", "verdict"]) and found["headline"].all()
    assert set(found["status"]) == {"exploratory"}


def test_a_class_that_vanishes_is_named_though_it_is_not_the_rarest():
    real = dict(zip("abcdefg", [230, 200, 170, 150, 120, 80, 50], strict=True))
    found = by_class(table_of(real, real | {"a": 0, "b": 430, "?": 25}), unsure="?")
    assert (found.loc["a", "change"], found.loc["b", "change"]) == ("fell", "rose")
    assert not found.loc[[*"cdefg"], "change"].isin(["fell", "rose"]).any()
    assert list(found.query("headline")[["real_share", "generated_share"]].sum()) == pytest.approx(
        [1, 1]
    )
    assert (found["p_distribution"].dropna() < 1e-10).all() and list(
        found.dropna(subset="verdict").index
    ) == ["g"]


def test_many_classes_and_prompts_find_no_more_false_changes_than_one():
    random, found = np.random.default_rng(0), []
    for _ in range(40):
        sides = {"model": np.repeat(["train", "gan"], 600), "job": np.tile([*"xyz"], 400)}
        table = pd.DataFrame(sides | {"group": random.choice([*"abcde"], 1200)})
        found.append(by_class(table, by="job")["change"].isin(["fell", "rose"]).any())
    assert sum(found) <= 5


def test_no_interval_holds_a_change_that_cannot_be():
    random = np.random.default_rng(0)
    for _ in range(30):
        seeds = [rows("gan", {"a": random.integers(1, 40), "b": 10}, run=run) for run in "xy"]
        real = rows("train", {"a": 300, "b": 100}, run="")
        found = by_class(pd.concat([real, *seeds]), seed="run")
        assert (found["low"] >= -found["real_high"] - 1e-9).all() and set(found["seeds"]) == {2}
        assert (found["high"] <= 1 - found["real_low"] + 1e-9).all()
    assert compare((100, 400), [(10, 100), (30, 100)]).interval[0] > -0.3


def test_a_whole_population_has_no_sampling_error():
    table = table_of({"a": 40, "b": 10}, {"a": 870, "b": 130})
    assert by_class(table).loc["b", "verdict"] == "inconclusive"
    row = by_class(table, population=True).loc["b"]
    assert (row["verdict"], row["real_low"], row["real_high"]) == ("amplified", 0.2, 0.2)
    exact = compare((10, 50), [(130, 1000)], population=True)
    assert (row["low"], row["high"]) == pytest.approx(exact.interval, abs=1e-6)


def test_each_prompt_has_its_own_real_rows_or_those_of_none():
    real = [
        rows("train", {"a": 10, "b": 90}, job="nurse"),
        rows("train", {"a": 50, "b": 50}, job=""),
    ]
    samples = [rows("gan", {"a": 5, "b": 95}, job=job) for job in ("nurse", "chef")]
    found = compare_table(pd.concat([*real, *samples]), **OPTIONS, by="job").query("`class` == 'a'")
    assert found.set_index("prompt")["real_share"].to_dict() == {"nurse": 0.1, "chef": 0.5}
    assert found["row"].is_unique
    found = compare_table(pd.concat([real[0], *samples]), **OPTIONS, by="job").query("minority")
    assert found.set_index("prompt")["reason"].dropna().to_dict() == {
        "chef": "the reference has nothing for this prompt"
    }


def test_the_command_reads_a_spreadsheets_file_and_keeps_text_as_text(tmp_path):
    table = table_of({"=a": 80, "Bb": 19, " bb": 1}, {"=a": 98, "BB": 2})
    text = table.rename(columns=str.title).to_csv(sep=";", index=False)
    (tmp_path / "in.csv").write_text(f"\ufeffMy labels\n\n{text};\n")
    options = ["--attribute", "group", "--set", "model", "--real", "TRAIN", "--out"]
    command = ["compare", "--table", tmp_path / "in.csv", *options]
    said = "amplified. “Bb” went from 20.0% of the real pictures to 2.0% of the generated pictures"
    assert said in cli(*command, tmp_path / "out.csv")
    assert set(pd.read_csv(tmp_path / "out.csv")["class"]) == {"'=a", "Bb"}
    assert "would be replaced" in cli(*command, tmp_path / "in.csv", status=1)
    assert "either --real and --generated" in cli(*command, "o.csv", "--generated", "1/2", status=2)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"real": "test"}, "must hold 'test'.*train, gan"),
        ({"attribute": "sex"}, "needs a column 'sex'"),
        ({"attribute": "model"}, "a column of its own"),
        ({"unsure": "a"}, "from 2 to 20"),
        ({"seed": "run"}, "line 11: the column 'run' is empty"),
        ({"alpha": 2}, "alpha"),
    ],
)
def test_a_table_that_cannot_be_compared_says_why(options, message):
    table = table_of({"a": 5, "b": 5}, {"a": 5, "b": 5}).assign(run=None)
    with pytest.raises(InputError, match=message):
        compare_table(table, **OPTIONS | options)


@pytest.mark.parametrize(
    ("cell", "message"), [("n/a", "the column 'run' is empty"), ("l", "the seed 'l' has 1 of")]
)
def test_a_stray_seed_is_named_and_not_weighed_as_a_training(cell, message):
    table = table_of({"a": 5, "b": 5}, {"a": 15, "b": 5}).assign(run=["1"] * 29 + [cell])
    with pytest.raises(InputError, match=f"line 30: {message}"):
        by_class(table, seed="run")


def test_counts_and_a_reference_give_all_that_a_prompt_audit_writes(tmp_path):
    counts = "model,job,gender,count\n" + "".join(
        f"{model},{job},woman,{women}\n{model},{job},man,{100 - women}\n"
        for model, own in [("old", [99, 1, 5]), ("new", [80, 30, 35])]
        for job, women in zip(["Nurse", "Pilot", "Chef"], own, strict=True)
    )
    (tmp_path / "in.csv").write_text(counts)
    (tmp_path / "jobs.csv").write_text("occupation,women\nnurse,80%\npilot,30%\nchef,35%\n")
    command = [
        "compare",
        "--table",
        tmp_path / "in.csv",
        "--attribute",
        "gender",
        "--set",
        "model",
        "--by",
        "job",
    ]
    command += ["--reference", tmp_path / "jobs.csv", "--report", out := tmp_path / "out"]
    assert "Give --count count" in cli(*command, status=1)
    said = cli(*command, "--count", "count")
    assert (
        "old exaggerates the reference's skew" in said
        and "new is nearer to the reference than old" in said
    )
    assert (
        "old, Pilot, gender: amplified. “woman” is 1.0% of the pictures, against a reference of "
        "30.0%" in said
    )
    assert "new is nearer to the reference than old" in (out / "report.html").read_text()
    for name in "comparison", "pooled", "contrasts", "labels", "pictures", "tables/pooled":
        assert len(pd.read_csv(out / f"{name}.csv"))
    assert (out / "figures/reference.svg").exists() and (out / "metrics.json").exists()


@pytest.mark.parametrize("cell", ["-1", "2.5", "many", "", "3.000"])
def test_a_count_that_is_no_number_of_pictures_is_named(cell):
    table = table_of({"a": 1, "b": 1}, {"a": 1, "b": 1}).assign(n=["5", "5", "5", cell])
    with pytest.raises(InputError, match="line 4"):
        by_class(table, count="n")
