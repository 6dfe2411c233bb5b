"""Real against generated skin tone, as whole distributions."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import asdict
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from imaganation.stats.means import over_seeds
from imaganation.tables import row_id, write_csv
from imaganation.tone.colour import Floats
from imaganation.tone.histograms import values_of
from imaganation.tone.measure import MEASURED
from imaganation.tone.palette import Palette
from imaganation.tone.sets import read_about, read_tones
from imaganation.tone.summary import write_summary

REAL = "real"
QUANTITIES = ("lightness", "hue", "ita")
STATISTICS = ("mean", "spread", "10th percentile", "median", "90th percentile", "darkest tenth")
MIN_FACES = 10
RESAMPLES = 400
BINS = np.arange(0, 101, 4)


def compare_tones(
    real: Path,
    generated: Mapping[str, Sequence[Path]],
    out: Path,
    alpha: float = 0.05,
) -> None:
    """Compare tone tables, one per seed of each generator, with the real set's.

    Writes `distributions.csv` and `summary.json` in `out`.
    """
    sets = {REAL: [read_tones(real)]} | {
        name: [read_tones(path, real) for path in paths] for name, paths in generated.items()
    }
    shifts, distances = [], []
    for name in generated:
        for quantity in QUANTITIES:
            base, *seeds = (values_of(table, quantity) for table in sets[REAL] + sets[name])
            seeds = [values for values in seeds if len(values) >= MIN_FACES]
            if len(base) < MIN_FACES or not seeds:
                continue
            about = {"generator": name, "quantity": quantity, "seeds": len(seeds)}
            shifts += [
                {"row": row_id("tone", [name, quantity, row["statistic"]]), **about, **row}
                for row in _shifts(base, seeds, alpha)
                if quantity == "lightness" or row["statistic"] != "darkest tenth"
            ]
            distances.append(about | _distance(base, seeds))
    drawn, palette = read_about(real)
    columns = ["row", "generator", "quantity", "statistic", "seeds", "real", "generated"]
    table = pd.DataFrame(shifts, columns=[*columns, "estimate", "low", "high", "p"])
    write_csv(out / "distributions.csv", table.assign(drawn=drawn))
    pooled = {name: pd.concat(tables) for name, tables in sets.items()}
    write_summary(
        out,
        {
            "drawn": drawn,
            "alpha": alpha,
            "generators": list(generated),
            "shifts": shifts,
            "distances": distances,
            "statuses": [
                {"generator": name, "status": status, "images": count, "share": count / len(tones)}
                for name, tones in pooled.items()
                for status, count in tones["status"].value_counts().sort_index().items()
            ],
            "histogram": list(_histogram(pooled)),
            "shades": list(_shades(pooled, palette)),
        },
    )


def _describe(values: Floats, dark_below: float) -> Floats:
    low, median, high = np.quantile(values, [0.1, 0.5, 0.9])
    spread = values.std(ddof=1)
    return np.array([values.mean(), spread, low, median, high, (values < dark_below).mean()])


def _shifts(real: Floats, seeds: list[Floats], alpha: float) -> Iterator[dict[str, Any]]:
    """Generated minus real, for each statistic."""

    def shift(base: Floats, samples: list[Floats]) -> Floats:
        dark_below = float(np.quantile(base, 0.1))
        described = np.array([_describe(values, dark_below) for values in samples])
        return described - _describe(base, dark_below)

    # The spread between several seeds already holds the luck of their samples. One seed's does not.
    rng = np.random.default_rng(0)
    resampled = [
        shift(
            rng.choice(real, len(real)),
            seeds if len(seeds) > 1 else [rng.choice(seeds[0], len(seeds[0]))],
        ).mean(axis=0)
        for _ in range(RESAMPLES)
    ]
    freedom = min(len(real), sum(map(len, seeds))) - 1
    base = _describe(real, float(np.quantile(real, 0.1)))
    for name, value, per_seed, variance in zip(
        STATISTICS, base, shift(real, seeds).T, np.var(resampled, axis=0), strict=True
    ):
        found = over_seeds(per_seed, [(variance, freedom)], alpha)
        yield {"statistic": name, "real": value, "generated": value + found.estimate} | asdict(
            found
        )


def _distance(real: Floats, seeds: list[Floats]) -> dict[str, float]:
    from scipy.stats import ks_2samp, wasserstein_distance

    distances = [wasserstein_distance(real, values) for values in seeds]
    tests = [ks_2samp(real, values, method="asymp") for values in seeds]
    return {
        "wasserstein": float(np.mean(distances)),
        "wasserstein_min": min(distances),
        "wasserstein_max": max(distances),
        "ks": float(np.mean([test.statistic for test in tests])),
        # The largest p tests whether every seed differs, and needs no correction.
        "ks_p": max(test.pvalue for test in tests),
    }


def _histogram(sets: Mapping[str, pd.DataFrame]) -> Iterator[dict[str, Any]]:
    for name, tones in sets.items():
        if len(values := values_of(tones, "lightness")):
            for centre, count in zip(BINS[1:] - 2, np.histogram(values, BINS)[0], strict=True):
                yield {"generator": name, "lightness": centre, "share": count / len(values)}


def _shades(sets: Mapping[str, pd.DataFrame], palette: Palette) -> Iterator[dict[str, Any]]:
    for name, tones in sets.items():
        if len(shades := tones.loc[tones["status"] == MEASURED, "shade"]):
            counts = shades.value_counts().reindex(palette.names, fill_value=0)
            for (shade, count), colour in zip(counts.items(), palette.colours, strict=True):
                share = {"images": count, "share": count / len(shades)}
                yield {"generator": name, "shade": shade, "colour": f"#{colour}"} | share
