"""One table of what every source says about every image."""

from collections.abc import Sequence
from pathlib import Path

import pandas as pd

from imaganation.labels.merge_rules import merge_votes
from imaganation.votes import (
    make_votes,
    read_labels,
    read_scores,
    read_votes,
    write_labels,
    write_scores,
    write_votes,
)


def join_sources(
    votes: Sequence[Path], people: Path, out: Path, scores: Sequence[Path] = ()
) -> None:
    """Join the labellers' votes tables with the folder that `collect_votes` wrote."""
    # An image that is in two sets can be voted on twice by one labeller.
    others = pd.concat([make_votes([]), *map(read_votes, votes)]).drop_duplicates()
    labels = pd.concat([merge_votes(others), read_labels(people / "labels.parquet")])
    write_votes(out / "votes.parquet", pd.concat([others, read_votes(people / "votes.parquet")]))
    write_labels(out / "labels.parquet", labels)
    write_scores(out / "scores.parquet", map(read_scores, scores))
