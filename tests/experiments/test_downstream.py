import pandas as pd

from imaganation.experiments.downstream import score_classifiers
from imaganation.experiments.tables import read_table
from imaganation.votes import read_votes, write_votes


def test_each_recipe_is_scored_by_group_on_the_unseen_images_alone(squares, tmp_path):
    pool, known = squares("pool", red=20, blue=40)
    unseen, truth = squares("unseen", red=7, blue=12, unlabelled=3, seed=1)
    generated, _ = squares("generated", red=5, blue=25, seed=2)
    # The red test images get a label of their own, which a classifier could only
    # get right by having seen them.
    wrong = read_votes(truth.votes).replace({"answer": {"red": "crimson"}})
    write_votes(tmp_path / "votes.parquet", pd.concat([read_votes(known.votes), wrong]))
    score_classifiers(
        pool,
        unseen,
        tmp_path / "votes.parquet",
        {"generated": generated},
        predict="colour",
        group_by="colour",
        steps=25,
        seed=1,
        out=tmp_path / "scores.parquet",
    )
    scores = read_table(tmp_path / "scores.parquet")
    recipes = ["real", "real + ordinary augmentation", "real + generated"]
    assert scores[["condition", "group", "correct", "images"]].to_numpy().tolist() == [
        [recipe, *row] for recipe in recipes for row in (["blue", 12, 12], ["crimson", 0, 7])
    ]
    assert scores["drawn"].all()
