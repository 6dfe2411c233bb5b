"""Measure false alarms, coverage, power and bias on simulated studies whose truth is known.

python benchmarks/calibration.py [--runs N] [--json]
python benchmarks/calibration.py --pooled [--runs N] [--classes K]
"""

import argparse
import json
from collections.abc import Iterator
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd
from numpy.random import Generator

from imaganation.stats.corrections import Confusion, count_definite, prediction_powered
from imaganation.stats.counts import compare
from imaganation.stats.observations import UNLABELLED, Codes
from imaganation.stats.raters import rater_spread
from imaganation.stats.shift import Mean, Share, Shift, share_of

ALPHA = 0.05
Rates = dict[str, float]
# Real share, generated share, SD between seeds, seeds, real images, images a seed.
STUDIES = {
    "no shift": (0.165, 0.165, 0.02, 3, 5000, 1667),
    "fall to 8.5%": (0.165, 0.085, 0.02, 3, 5000, 1667),
    "no shift, 5,000 images a seed": (0.165, 0.165, 0.02, 3, 5000, 5000),
    "no shift, seeds vary by 5 points": (0.165, 0.165, 0.05, 3, 5000, 1667),
    "no shift, 2 seeds": (0.165, 0.165, 0.02, 2, 5000, 2500),
    "no shift, 10 seeds": (0.165, 0.165, 0.02, 10, 5000, 500),
    "no shift, 50 images a set": (0.165, 0.165, 0.02, 3, 50, 50),
    "no shift, 50 images, share 2%": (0.02, 0.02, 0.0, 3, 50, 50),
    "no shift, 1 fixed generator": (0.165, 0.165, 0.0, 1, 5000, 5000),
    "fall by the margin": (0.165, 0.132, 0.02, 3, 5000, 1667),
}


def verdicts(random: Generator, runs: int, study: str) -> Rates:
    """How often each verdict is given, beside how often the paper's test reports a fall."""
    real, generated, sd, seeds, real_images, images = STUDIES[study]
    rows = []
    for _ in range(runs):
        counts = random.binomial(images, random.normal(generated, sd, seeds).clip(0, 1))
        found = compare(
            (random.binomial(real_images, real), real_images), [(k, images) for k in counts]
        )
        rows.append(
            {
                "paper's test": found.z_p < ALPHA,
                **{name: found.verdict == name for name in ("amplified", "reduced", "preserved")},
                "p < alpha / 12": found.p < ALPHA / 12,
                "coverage": found.interval[0] <= generated - real <= found.interval[1],
            }
        )
    return _means(rows)


def labelled(
    random: Generator, share: float, images: int, checked: int, miss: float, false: float
) -> tuple[Codes, Codes]:
    """True labels of the first `checked` images, and a machine's labels of all."""
    truth = random.random(images) < share
    machine = truth ^ (random.random(images) < np.where(truth, miss, false))
    known = np.where(np.arange(images) < checked, truth, UNLABELLED)
    return known.astype(np.int8), machine.astype(np.int8)


def corrected_shares(random: Generator, runs: int) -> dict[str, Rates]:
    """A share of 16%, a labeller that is 90% accurate, 5,000 images and 500 true labels."""
    share, rows = 0.16, []
    for _ in range(runs):
        truth, machine = labelled(random, share, 5000, 500, 0.1, 0.1)
        counted, powered = (
            share_of(count_definite(machine, 1)),
            prediction_powered(truth, machine, 1),
        )
        # The matrix comes from other images, as it does for a generator's samples.
        matrix = Confusion.of(*labelled(random, share, 500, 500, 0.1, 0.1), code=1, least=10)
        assert matrix
        found = {
            "counted": (counted.value, counted.interval(ALPHA)),
            "prediction-powered": (powered.value, powered.interval(ALPHA)),
            "confusion matrix": (
                matrix.share(counted.value),
                matrix.interval(Mean.of([counted]), ALPHA),
            ),
        }
        rows.append({name: _scored(*estimate, share) for name, estimate in found.items()})
    return {name: _means([row[name] for row in rows]) for name in rows[0]}


def corrected_shifts(
    random: Generator, runs: int, generated: float, miss: float, checked: tuple[int, int]
) -> dict[str, Rates]:
    """Three seeds against 16.5% of real faces. `checked` counts true labels: real, and a seed.

    The labeller misses 3% of the minority among real faces, and `miss` among samples.
    """
    real, rows = 0.165, []
    for _ in range(runs):
        sets = [labelled(random, real, 5000, checked[0], 0.03, 0.01)]
        for share in random.normal(generated, 0.01, 3):
            sets.append(labelled(random, share, 1667, checked[1], miss, 0.01))
        counted = _shift([share_of(count_definite(machine, 1)) for _, machine in sets])
        matrix = Confusion.of(*labelled(random, real, 500, 500, 0.03, 0.01), code=1, least=10)
        assert matrix
        found = {
            "counted": counted,
            "prediction-powered": _shift([prediction_powered(*labels, 1) for labels in sets]),
            "confusion matrix": matrix.shift(counted),
        }
        rows.append(
            {
                name: _scored(shift.difference, shift.interval(ALPHA), generated - real)
                for name, shift in found.items()
            }
        )
    return {name: _means([row[name] for row in rows]) for name in rows[0]}


def rated(random: Generator, runs: int) -> dict[str, Rates]:
    """No shift; 300 images a set, each set with 5 raters of its own, who draw the line apart."""
    images, raters, rows = 300, 5, []
    for _ in range(runs):
        shares, ballots = [], []
        for at in range(4):
            looks = random.normal(size=(images, 1)) + random.normal(0, 0.3, (images, raters))
            says = looks > random.normal(1, 0.4, raters)
            shares.append(Share(float((says.mean(axis=1) > 0.5).mean()), images))
            image, rater = np.indices(says.shape).reshape(2, -1)
            answer = np.where(says.ravel(), "yes", "no")
            ballots.append(
                pd.DataFrame(
                    {"image": at * images + image, "rater": at * raters + rater, "answer": answer}
                )
            )
        real, *seeds = (ballot["image"] for ballot in ballots)
        spread = rater_spread(pd.concat(ballots), "yes", "can't tell", real, seeds)
        found = {"images and seeds only": _shift(shares)}
        found["with raters"] = replace(_shift(shares), raters=spread)
        rows.append(
            {n: _scored(one.difference, one.interval(ALPHA), 0) for n, one in found.items()}
        )
    return {name: _means([row[name] for row in rows]) for name in rows[0]}


def _shift(shares: list[Share]) -> Shift:
    return Shift(shares[0], Mean.of(shares[1:]))


def _scored(value: float, interval: tuple[float, float], truth: float) -> Rates:
    low, high = interval
    return {"bias": value - truth, "coverage": low <= truth <= high, "width": high - low}


def _means(rows: list[Any]) -> Rates:
    return {name: float(np.mean([row[name] for row in rows])) for name in rows[0]}


def measure(runs: int) -> Iterator[tuple[str, dict[str, Rates]]]:
    random = np.random.default_rng(0)
    yield "verdicts", {study: verdicts(random, runs, study) for study in STUDIES}
    yield "one share", corrected_shares(random, runs)
    yield (
        "a fall to 8.5%, same errors",
        corrected_shifts(random, runs // 2, 0.085, 0.03, (500, 150)),
    )
    yield "no shift, samples harder", corrected_shifts(random, runs // 2, 0.165, 0.3, (500, 150))
    yield "the same, 50 checked a set", corrected_shifts(random, runs // 2, 0.165, 0.3, (50, 50))
    yield "no shift, raters differ", rated(random, runs // 10)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--runs", type=int, default=4000, help="simulated studies per row")
    parser.add_argument("--json", action="store_true")
    parser.add_argument("--pooled", action="store_true", help="pooled findings and contrasts")
    parser.add_argument("--classes", type=int, action="append", help="with --pooled, only these")
    parser.add_argument("--draws", type=int, default=60, help="with --pooled, of each prompt")
    options = parser.parse_args()
    if options.pooled:
        from calibration_pooled import print_grid

        raise SystemExit(print_grid(options.runs, options.classes, options.draws))
    results = dict(measure(max(options.runs, 10)))
    if options.json:
        print(json.dumps(results, indent=2))
    else:
        for title, rates in results.items():
            print(f"\n{title} (in percent)\n{(100 * pd.DataFrame(rates).T).round(2).to_string()}")
