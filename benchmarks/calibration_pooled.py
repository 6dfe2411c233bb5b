"""The part of `calibration.py` on pooled findings and on contrasts between models.

Each prompt has a reference of its own. Drawing and comparing a prompt's pictures takes most of the
time, so each prompt is drawn `DRAWS` times, and every trial takes one of those for each prompt.
"""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import product

import numpy as np
import pandas as pd
from numpy.random import Generator

from imaganation.config.stats import StatsSettings
from imaganation.stats.comparison import Compared, compare_cell
from imaganation.stats.contrasts import contrast
from imaganation.stats.observations import Observations
from imaganation.stats.shift import EXACT, Share
from imaganation.stats.verdicts import PooledOutcome, conclude
from imaganation.votes import TABLE

CLASSES, PROMPTS, PICTURES = (2, 3, 7), (2, 6, 30, 150), (4, 25, 250)
# A counted reference is a sample of this many people.
REFERENCES, PEOPLE = ("even", "skewed", "counted"), 100
DRAWS, SETTINGS = 60, StatsSettings()
CHANGED = ("amplified", "reversed", "reduced")


@dataclass(frozen=True)
class Model:
    shares: np.ndarray
    drawn: list[list[list[Compared]]]
    """By draw and prompt."""


def _model(
    name: str, shares: np.ndarray, given: np.ndarray, size: float, pictures: int, random: Generator
) -> Model:
    (prompts, classes), drawn = shares.shape, []
    prompt, code = np.indices(shares.shape).reshape(2, -1)
    names = np.array([f"{at:03}" for at in range(prompts)])
    for reference in given:
        table = pd.DataFrame({"generator": name, "prompt": names[prompt], f"label:{TABLE}": code})
        table["count"] = random.multinomial(pictures, shares).ravel()
        seen = Observations.of(table, "question", list("abcdefg"[:classes]))
        own = {
            one: tuple(Share(share, size) for share in row)
            for one, row in zip(names, reference, strict=True)
        }
        drawn.append([compare_cell(seen, cell, SETTINGS) for cell in seen.cells(own)])
    return Model(shares, drawn)


def _models(
    random: Generator, classes: int, prompts: int, pictures: int, reference: str, draws: int
) -> tuple[np.ndarray, dict[str, Model]]:
    """Two faithful models, one that exaggerates, and one that draws every class as often."""
    even = np.full((prompts, classes), 1 / classes)
    true = even if reference == "even" else random.dirichlet([1.5] * classes, prompts)
    given, size = np.array([true] * draws), EXACT
    if reference == "counted":
        given, size = random.multinomial(PEOPLE, given) / PEOPLE, PEOPLE
    # The odds of each prompt's largest class double, and those of the first class rise by half.
    skewed = true * (1 + np.eye(classes)[true.argmax(axis=1)]) * (1 + np.eye(classes)[0] / 2)
    shares = {
        "faithful": true,
        "twin": true,
        "skewed": skewed / skewed.sum(axis=1, keepdims=True),
        "flat": even,
    }
    return true, {
        name: _model(name, own, given, size, pictures, random) for name, own in shares.items()
    }


def _measures(shares: np.ndarray, true: np.ndarray) -> dict[tuple[str, int | None], float]:
    def distance(one: np.ndarray, other: np.ndarray | float) -> float:
        return float(abs(one - other).sum(axis=1).mean() / 2)

    even = 1 / true.shape[1]
    shifts = {("shift", code): gap for code, gap in enumerate((shares - true).mean(axis=0))}
    amplification = distance(shares, even) - distance(true, even)
    return {
        ("amplification", None): amplification,
        ("distance", None): distance(shares, true),
        **shifts,
    }


def _score(
    tally: dict[str, list[float]],
    name: str,
    whole: PooledOutcome,
    truth: dict[tuple[str, int | None], float],
) -> None:
    kind, wrong = "pair" if whole.other else "model", False
    for key, finding in whole.findings.items():
        true = round(truth[key], 9)
        tally[f"covers {key[0]}, {kind}: {name}"].append(
            finding.low - 1e-9 <= true <= finding.high + 1e-9
        )
        wrong |= finding.moved and finding.difference * true <= 0
        if (name == "skewed" and key[1] in (None, 0)) or (
            key[0] == "shift" and name == "skewed" and len(truth) == 4
        ):
            tally[f"finds {key[0]}, {kind}"].append(finding.moved and finding.difference * true > 0)
    tally[f"false, {kind}: {name}"].append(wrong)


def pooled(
    random: Generator,
    classes: int,
    pictures: int,
    reference: str,
    trials: dict[int, int],
    draws: int = DRAWS,
) -> Iterator[dict[str, object]]:
    """A row for each number of prompts, with that many `trials`. Each rate is the worst model's."""
    true, models = _models(random, classes, max(*trials, 30), pictures, reference, draws)
    for prompts, count in trials.items():
        tally: dict[str, list[float]] = defaultdict(list)
        for _ in range(count):
            chosen = np.sort(random.choice(len(true), prompts, replace=False))
            _trial(tally, true, models, chosen, random.integers(draws, size=prompts))
        rates = pd.Series({name: np.mean(values) for name, values in tally.items()})
        rates = rates.groupby(lambda name: name.partition(":")[0])
        worst = {name: own.max() if name.startswith("false") else own.min() for name, own in rates}
        yield {
            "classes": classes,
            "prompts": prompts,
            "pictures": pictures,
            "reference": reference,
            "trials": count,
        } | worst


def _trial(
    tally: dict[str, list[float]],
    true: np.ndarray,
    models: dict[str, Model],
    chosen: np.ndarray,
    draws: Sequence[int],
) -> None:
    cells, wholes, truths = {}, {}, {}
    for name, model in models.items():
        cells[name] = [model.drawn[draw][at] for draw, at in zip(draws, chosen, strict=True)]
        outcomes, [wholes[name]] = conclude(cells[name], pooled=True)
        truths[name] = _measures(model.shares[chosen], true[chosen])
        _score(tally, name, wholes[name], truths[name])
        if name in ("faithful", "twin"):
            tally["false, model: faithful"].append(
                tally[f"false, model: {name}"].pop()
                or any(one.verdict[0] in CHANGED for one in [*outcomes, wholes[name]])
            )
            tally["preserved"].append(wholes[name].verdict[0] == "preserved")
    for name in "twin", "skewed", "flat":
        sets = {
            one: [methods[0] for methods in cells[one]]
            for one in ("faithful", name)
            if name == "twin"
        }
        pairs, [whole], _ = contrast(sets, [wholes["faithful"], wholes[name]])
        _score(
            tally,
            name,
            whole,
            {key: value - truths["faithful"][key] for key, value in truths[name].items()},
        )
        tally[f"false, pair: {name}"][-1] |= any(finding.moved for finding in pairs.values())
    tally.pop("false, model: twin")


def print_grid(runs: int, classes: Sequence[int] | None, draws: int) -> int:
    """Print each cell as a line of CSV, and return how many miss their targets."""
    trials, missed = (
        dict(zip(PROMPTS, [runs // 2, runs // 2, runs // 4, runs // 8], strict=True)),
        0,
    )
    sizes = [*product(PICTURES, REFERENCES[:2]), (PICTURES[1], REFERENCES[2])]
    for at, (count, (pictures, reference)) in enumerate(product(classes or CLASSES, sizes)):
        random = np.random.default_rng([count, pictures, REFERENCES.index(reference)])
        table = pd.DataFrame(pooled(random, count, pictures, reference, trials, draws))
        false, covers = (
            table.filter(like="false").max(axis=1),
            table.filter(like="covers").min(axis=1),
        )
        missed += int(((false > 0.05) | (covers < 0.93)).sum())
        print(table.round(4).to_csv(index=False, header=not at), end="", flush=True)
    return missed
