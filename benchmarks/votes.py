"""How often merged crowd votes are right, beside the published accuracies.

python benchmarks/votes.py DATA/votes

The folder holds `NAME_votes.csv` and `NAME_truth.csv` for the sets `duck` and `dog`.
"""

import argparse
from pathlib import Path

import pandas as pd

from imaganation.labels.merge_rules import merge_votes
from imaganation.labels.people.ballots import pseudonymous, screen
from imaganation.labels.people.standalone import free_ballots
from imaganation.votes import CANT_TELL, PEOPLE, make_votes

PUBLISHED = {
    "duck": {"majority": 0.759, "dawid-skene": 0.880},
    "dog": {"majority": 0.822, "dawid-skene": 0.843},
}


def main(folder: Path) -> None:
    for name, published in PUBLISHED.items():
        ballots = free_ballots([folder / f"{name}_votes.csv"], {})
        votes = make_votes(pseudonymous(screen(ballots, 1), PEOPLE))
        truth = pd.read_csv(folder / f"{name}_truth.csv", dtype=str).set_index("question")["truth"]
        for method, accuracy in published.items():
            labels = merge_votes(votes, method).set_index("image")["label"][truth.index]
            print(
                f"{name}, {method}: {(labels == truth).mean():.1%} of {len(truth)} right, "
                f"{(labels == CANT_TELL).sum()} ties; published {accuracy:.1%}"
            )
        counts = pd.crosstab(votes["image"], votes["answer"]).loc[truth.index]
        top = counts.eq(counts.max(axis=1), axis=0)
        credit = (top & pd.get_dummies(truth)).sum(axis=1) / top.sum(axis=1)
        print(f"{name}, majority with ties split: {credit.mean():.1%}; {len(votes):,} votes")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    main(parser.parse_args().folder)
