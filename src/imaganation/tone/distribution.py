"""Real against generated skin tone, as whole distributions."""

from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from imaganation.imageset import not_faces
from imaganation.stats.effects import INCONCLUSIVE, Check, Effect, decide
from imaganation.stats.means import over_seeds
from imaganation.stats.shift import Spread
from imaganation.tables import row_id, write_csv
from imaganation.tone.colour import Floats
from imaganation.tone.histograms import values_of
from imaganation.tone.measure import MEASURED
from imaganation.tone.paired import UNMEASURED, numbers
from imaganation.tone.palette import Palette
from imaganation.tone.sets import read_about, read_tones
from imaganation.tone.summary import write_summary

REAL = "real"
# Each quantity's range.
QUANTITIES = {"lightness": (0, 100), "hue": (0, 90), "ita": (-90, 90)}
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
    shifts, distances, lost = [], [], {}
    for name in generated:
        effects, rows = {}, {}
        measured = [pd.concat(sets[one])["status"] == MEASURED for one in (name, REAL)]
        # Where samples fail more often than real crops do, the excess is bounded at its extremes.
        lost[name] = (measured[1].mean() - measured[0].mean()) * not_faces(*measured).any()
        for quantity, extremes in QUANTITIES.items():
            base, *seeds = (values_of(table, quantity) for table in sets[REAL] + sets[name])
            seeds = [values for values in seeds if len(values) >= MIN_FACES]
            if len(base) < MIN_FACES or not seeds:
                continue
            about = {"generator": name, "quantity": quantity, "seeds": len(seeds)}
            for statistic, value, effect in _shifts(
                base, seeds, lost[name] / measured[0].mean(), extremes
            ):
                if quantity == "lightness" or statistic != "darkest tenth":
                    key = row_id("tone", [name, quantity, statistic])
                    effects[key], rows[key] = (
                        effect,
                        ({"row": key, **about, "statistic": statistic}, value),
                    )
            distances.append(about | _distance(base, seeds))
        for key, finding in decide(alpha, effects).items():
            row, value = rows[key]
            shifts.append(
                {**row, "real": value, "generated": value + finding.difference, **numbers(finding)}
            )
    drawn, palette = read_about(real)
    columns = ["row", "generator", "quantity", "statistic", "seeds", "real", "generated"]
    table = pd.DataFrame(
        shifts, columns=[*columns, "estimate", "low", "high", "p", "p_holm", "change", "reason"]
    )
    write_csv(out / "distributions.csv", table.assign(drawn=drawn))
    pooled = {name: pd.concat(tables) for name, tables in sets.items()}
    write_summary(
        out,
        {
            "drawn": drawn,
            "alpha": alpha,
            "generators": list(generated),
            "lost": lost,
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


def _shifts(
    real: Floats, seeds: list[Floats], lost: float, extremes: tuple[int, int]
) -> Iterator[tuple[str, float, Effect]]:
    """Each statistic, its real value, and generated minus real. `lost` is per measured sample."""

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
    filled = [
        shift(real, [np.append(own, [end] * round(lost * len(own))) for own in seeds])
        for end in extremes
    ]
    for at, (name, variance) in enumerate(zip(STATISTICS, np.var(resampled, axis=0), strict=True)):
        plain, *ends = (
            over_seeds(one[:, at], Spread(variance, freedom))
            for one in [shift(real, seeds), *filled]
        )
        yield (
            name,
            base[at],
            Effect(plain, checks=(Check(tuple(ends), UNMEASURED, INCONCLUSIVE),) * bool(lost)),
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
