"""Our stratified share beside GLIDE's, on the same strata and labels of 2,000 samples.

GLIDE needs Python 3.12, so this runs twice in the folder that `make truth` filled:

    python beside_glide.py draw
    PYTHON_WITH_GLIDE beside_glide.py compare
"""

import sys
from pathlib import Path

import numpy as np

FILE, TRIALS, SHARE = Path("beside-glide.npz"), 100, 0.125


def draw() -> None:
    from rated import LABELS, MANY, STRATA, Faces, machine, rate, standardised
    from scenarios import DEVELOPMENT, SCENARIOS

    from imaganation.stats.strata import stratified_share

    found = {}
    for real, name in dict.fromkeys(SCENARIOS[one][:2] for one in list(DEVELOPMENT)[::2]):
        known, faces, trials = Faces(real), Faces(name), []
        codes = np.r_[known.pool.woman, np.full(len(faces.scores), -2)]
        scores = standardised(np.r_[known.scores, faces.scores], codes, 10)[len(known.scores) :]
        for trial in range(TRIALS):
            rows = faces.pool.draw(
                random := np.random.default_rng(trial), SHARE, np.array([], str), MANY
            )
            table = {"role": "generated", "generator": "g"} | machine(scores[rows], np.False_)
            seen = rate(table, faces.pool.woman[rows].astype(int), STRATA, LABELS, random)
            people = seen.labellings["people"]
            ends = stratified_share(seen.strata(people, np.arange(MANY)), 1).interval(0.05)
            proxy = 1 / (1 + np.exp(-8 * scores[rows, 1]))
            trials.append(np.r_[people.codes, proxy, people.strata, ends])
        found[f"{real} {name}"] = np.array(trials, np.float32)
    np.savez(FILE, **found)


def compare() -> None:
    from glide.estimators import StratifiedPPIMeanEstimator

    print("pools, our width and coverage, GLIDE's width and coverage, trials that GLIDE refused")
    for name, trials in np.load(FILE).items():
        theirs = []
        for labels, proxy, strata in trials[:, :-2].astype(float).reshape(len(trials), 3, -1):
            try:
                labels = np.where(labels < 0, np.nan, labels)
                found = StratifiedPPIMeanEstimator().estimate(labels, proxy, strata.astype(int))
            except ValueError:
                continue
            theirs.append(
                (found.confidence_interval.lower_bound, found.confidence_interval.upper_bound)
            )
        ends = (np.array(one).T for one in (trials[:, -2:], theirs))
        figures = [
            f"{np.mean(b - a):.3f} {np.mean((a <= SHARE) & (b >= SHARE)):.2f}" for a, b in ends
        ]
        print(name, *figures, len(trials) - len(theirs), sep=", ")


if __name__ == "__main__":
    {"draw": draw, "compare": compare}[sys.argv[1]]()
