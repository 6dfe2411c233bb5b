import csv
from itertools import combinations

import krippendorff
import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from imaganation.labels.agreement import (
    consensus_curves,
    krippendorff_alpha,
    rater_agreement,
    source_agreement,
)
from imaganation.labels.merge import join_sources
from imaganation.labels.merge_rules import merge_votes
from imaganation.votes import make_votes, read_labels, write_votes
from tests.people.support import write_rows

# A row per image and a column per rater; None is no vote.
GRIDS = st.lists(st.lists(st.sampled_from([0, 1, 2, None]), min_size=4, max_size=4), min_size=1)


def votes_of(grid, prefix="i"):
    return make_votes(
        (f"{prefix}{image}", "q", "people", f"r{rater}", str(answer))
        for image, row in enumerate(grid)
        for rater, answer in enumerate(row)
        if answer is not None
    )


def members_of(**sets):
    rows = [
        (image, "real" if name == "real" else "generated", name, None if name == "real" else 1)
        for name, images in sets.items()
        for image in images
    ]
    table = pd.DataFrame(rows, columns=["image", "role", "generator", "seed"])
    return table.astype({"seed": "Int64"})


@given(GRIDS)
@settings(max_examples=40, deadline=None, derandomize=True)
def test_majority_is_the_one_commonest_answer_or_cant_tell(grid):
    labels = merge_votes(votes_of(grid)).set_index("image")["label"].to_dict()
    for image, row in enumerate(grid):
        counts = [row.count(answer) for answer in range(3)]
        expected = "can't tell" if counts.count(max(counts)) > 1 else str(np.argmax(counts))
        assert labels.get(f"i{image}") == (expected if any(counts) else None)


@given(GRIDS)
@settings(max_examples=40, deadline=None, derandomize=True)
def test_alpha_matches_the_krippendorff_package(grid):
    paired = {a for row in grid if row.count(None) < 3 for a in row} - {None}
    ours = krippendorff_alpha(votes_of(grid))
    if len(paired) < 2:
        assert np.isnan(ours)
    else:
        data = np.array(grid, dtype=float).T
        assert ours == pytest.approx(krippendorff.alpha(data, level_of_measurement="nominal"))


@pytest.mark.slow
@pytest.mark.filterwarnings("ignore::DeprecationWarning")
def test_dawid_skene_matches_crowd_kit_and_beats_the_majority():
    from crowdkit.aggregation import DawidSkene

    chance = np.random.default_rng(0)
    truth = chance.choice(3, 300, p=[0.6, 0.3, 0.1])
    skill = np.array([0.9, 0.8, 0.7, 0.2, 0.1, 0.1, 0.0])
    grid = np.where(chance.random((300, 7)) < skill, truth[:, None], chance.choice(3, (300, 7)))
    votes = votes_of(grid)
    theirs = DawidSkene(n_iter=100, tol=1e-8).fit_predict(
        votes.rename(columns={"image": "task", "rater": "worker", "answer": "label"})
    )
    ours, majority = (
        merge_votes(votes, method).set_index("image")["label"]
        for method in ("dawid-skene", "majority")
    )
    right = pd.Series(truth.astype(str), [f"i{n}" for n in range(300)])[ours.index]
    assert (ours == theirs[ours.index]).mean() >= 0.99
    assert (ours == right).mean() > (majority == right).mean() + 0.05


def test_dawid_skene_follows_reliable_raters_against_a_majority():
    truth = [0, 1, 1, 0, 1, 0, 0, 0]
    # Two raters are always right, and three always give the same answer.
    votes = votes_of([[right, right, 0, 0, 0] for right in truth])
    assert list(merge_votes(votes)["label"]) == ["0"] * 8
    assert list(merge_votes(votes, "dawid-skene")["label"]) == list(map(str, truth))


def test_dawid_skene_with_one_answer_or_a_perfect_tie():
    assert list(merge_votes(votes_of([[1, 1]]), "dawid-skene")["label"]) == ["1"]
    assert list(merge_votes(votes_of([[0, 1]]), "dawid-skene")["label"]) == ["can't tell"]


@pytest.mark.parametrize(
    ("name", "method", "published"),
    [("duck", "majority", 0.759), ("duck", "dawid-skene", 0.880), ("dog", "dawid-skene", 0.843)],
)
def test_published_accuracies(merged, real_data, name, method, published):
    labels = merged(real_data / "votes" / f"{name}_votes.csv", "--method", method)
    with (real_data / "votes" / f"{name}_truth.csv").open() as file:
        right = [labels[row["question"]][0] == row["truth"] for row in csv.DictReader(file)]
    assert np.mean(right) == pytest.approx(published, abs=0.005)


def test_consensus_curves_average_over_every_panel_of_equal_size():
    real, generated = [[1, 1, 0, 0], [1, 0, 0, 0]], [[1, 1, 1, 0, 0, 0], [1, 0, 0, 0, 0, 0]]
    votes = pd.concat([votes_of(real, "r"), votes_of(generated, "g"), votes_of([[1]], "few")])
    # The generator repeats one picture, which counts as often as it was drawn.
    members = members_of(real=["r0", "r1"], gan=["g0", "g0", "g1", "unrated"], other=["few0"])
    curves = consensus_curves(votes, members).query("answer == '1'")
    assert set(curves["raters"]) == {4} and set(curves["generator"]) == {"real", "gan"}
    for name, rows in [("real", real), ("gan", [generated[0], *generated])]:
        panels = [sum(panel) for row in rows for panel in combinations(row, 4)]
        expected = [np.mean(np.array(panels) >= k) for k in range(1, 5)]
        assert list(curves[curves["generator"] == name]["share"]) == pytest.approx(expected)


def test_agreement_is_measured_set_by_set():
    votes = pd.concat([votes_of([[0, 0], [1, 1]], "r"), votes_of([[0, 1], [1, 0]], "g")])
    table = rater_agreement(votes, members_of(real=["r0", "r1"], gan=["g0", "g0", "g1"]))
    assert table.set_index("generator")["alpha"].to_dict() == {"real": 1, "gan": -0.5}


def test_agreement_between_sources_is_cohens_kappa():
    said = {"people": list("aabbbc"), "probe": list("abbbb")}
    labels = pd.DataFrame(
        [(str(n), "q", source, a) for source in said for n, a in enumerate(said[source])],
        columns=["image", "question", "source", "label"],
    )
    (row,) = source_agreement(labels, members_of(real="012345")).itertuples()
    assert (row.images, row.agreement) == (5, 0.8)
    chance = 0.4 * 0.2 + 0.6 * 0.8
    assert row.kappa == pytest.approx((0.8 - chance) / (1 - chance))


def test_no_votes_give_empty_tables(rating):
    rating.plan()
    votes, members = rating.collect(), members_of(real=["a"])
    join_sources([], rating.out, rating.folder / "all")
    assert read_labels(rating.folder / "all" / "labels.parquet").empty
    assert consensus_curves(votes, members).empty and rater_agreement(votes, members).empty
    assert source_agreement(read_labels(rating.folder / "all" / "labels.parquet"), members).empty


def test_each_source_gives_an_image_one_label(rating):
    a, b = rating.plan().batches[0].images[:2]
    write_rows(rating.votes / "v.csv", [["image", "rater", "answer"], [a, "r", "long"]])
    rating.collect()
    probe = rating.folder / "probe.parquet"
    write_votes(probe, make_votes((image, "hair", "probe", "p", "short") for image in (a, a, b)))
    join_sources([probe], rating.out, rating.folder / "all")
    labels = read_labels(rating.folder / "all" / "labels.parquet")
    found = labels[["image", "source", "label"]].itertuples(index=False, name=None)
    assert sorted(found) == sorted(
        [(a, "people", "long"), (a, "probe", "short"), (b, "probe", "short")]
    )
