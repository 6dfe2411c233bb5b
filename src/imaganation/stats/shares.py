"""Tables that describe the sets and their labels, and test nothing."""

from collections.abc import Iterator, Mapping, Sequence

import numpy as np
import pandas as pd

from imaganation.config.stats import StatsSettings
from imaganation.stats.corrections import count_definite, weighted_count
from imaganation.stats.means import Floats
from imaganation.stats.observations import (
    FAILED,
    GENERATED,
    REAL,
    UNLABELLED,
    UNSURE,
    Cell,
    Codes,
    Given,
    Labelling,
    Observations,
)
from imaganation.stats.results import TableRow
from imaganation.stats.shift import share_of
from imaganation.votes import NOBODY, RECORD, SEVERAL


def with_interval(count: tuple[float, float], alpha: float, name: str = "share") -> TableRow:
    if not count[1]:
        return {}
    low, high = share_of(count).interval(alpha)
    return {name: count[0] / count[1], "low": low, "high": high}


def named(seen: Observations, labelling: Labelling, code: int) -> TableRow:
    [name] = (name for name, own in seen.kinds(labelling).items() if own == code)
    return {"source": labelling.source, "question": seen.question, "class": name}


def minority_of(seen: Observations, settings: StatsSettings) -> int | None:
    """Of all the real images together."""
    return seen.minority(Cell(REAL, {0: seen.rows(GENERATED)}, seen.rows(REAL)), settings.min_count)


def set_sizes(seen: Observations, alpha: float) -> Iterator[TableRow]:
    """Each set, and each seed of it: how many images, and in how many a face is found."""
    table = seen.pictures.assign(faces=seen.pictures["count"] * seen.pictures["face_found"])
    sets: list[tuple] = [(REAL, REAL, None, table.iloc[seen.rows(REAL)])]
    for name in seen.generators:
        sets.append((GENERATED, name, None, samples := table.iloc[seen.rows(GENERATED, name)]))
        sets += [
            (GENERATED, name, *one)
            for one in samples.fillna({"seed": 0}).groupby("seed", sort=False)
        ]
        sets.append(("degraded", name, None, table.iloc[seen.rows("degraded", name)]))
    for role, generator, seed, part in (one for one in sets if len(one[-1])):
        faces, images = int(part["faces"].sum()), int(part["count"].sum())
        names = {
            "role": role,
            "generator": generator,
            "seed": seed,
            "images": images,
            "faces": faces,
        }
        sharpness = part["sharpness"].median() if "sharpness" in part else None
        yield {
            **names,
            "sharpness": sharpness,
            **with_interval((faces, images), alpha, "face_rate"),
        }


def pictures(observed: Sequence[Observations], given: Mapping[str, Given]) -> pd.DataFrame:
    """What each prompt's pictures show, and each prompt of the reference that has none.

    Where the questions differ in a count, it is the largest.
    """
    table = pd.concat(_pictures(seen, given.get(seen.question, {})) for seen in observed)
    names = ["generator", "prompt", "role", "class"]
    return (
        table if table.empty else table.groupby(names, dropna=False, sort=False).max().reset_index()
    )


def _pictures(seen: Observations, given: Given) -> pd.DataFrame:
    table, able = seen.pictures.dropna(subset="prompt"), seen.labellers(seen.rows(GENERATED))
    if table.empty or not able:
        return pd.DataFrame()
    codes = max(able, key=lambda one: (one.codes != UNLABELLED).sum()).codes[table.index]
    kinds = {
        "images": True,
        "nobody": table["shows"] == NOBODY,
        "several": table["shows"] == SEVERAL,
    }
    kinds |= {
        "unsure": (codes == UNSURE) & table["face_found"],
        "unlabelled": np.isin(codes, [FAILED, UNLABELLED]),
    }
    kinds["correct"] = (table["role"] == "control") & (codes == seen.known.codes[table.index])
    kinds["correct"] &= codes >= 0
    counts = pd.DataFrame(kinds, table.index).mul(table["count"], axis=0)
    names = [
        table["generator"],
        table["prompt"],
        table["role"],
        table["known_answer"].rename("class"),
    ]
    unmatched = pd.DataFrame({"prompt": sorted(filter(None, given.keys() - set(table["prompt"])))})
    return pd.concat(
        [
            counts.groupby(names, dropna=False).sum().reset_index(),
            unmatched.assign(generator=REAL, role="unmatched"),
        ]
    )


def label_shares(seen: Observations, alpha: float) -> Iterator[TableRow]:
    """The paper's bars: each class's share of the labelled images, pooled over seeds."""
    for labelling in seen.both_sides():
        for generator, rows in seen.sets().items():
            tally, images = seen.counted(labelling, rows), seen.column("count")[rows].sum()
            for code in seen.kinds(labelling).values() if tally.labelled else []:
                count = tally.among_all(code)
                counts = {
                    "generator": generator,
                    "count": count[0],
                    "labelled": count[1],
                    "images": images,
                }
                yield {**named(seen, labelling, code), **counts, **with_interval(count, alpha)}


def true_shares(seen: Observations, alpha: float) -> Iterator[TableRow]:
    """What is on record of the real images, beside what each source makes of the same images."""
    real, record = seen.rows(REAL), seen.labellings.get(RECORD)
    if not record or not len(rows := real[record.codes[real] >= 0]):
        return
    for labelling in seen.both_sides() or [record]:
        for code in range(len(seen.answers)):
            true, count = (seen.counted(one, rows).of(code) for one in (record, labelling))
            truth = {"true_count": true[0], "true_total": true[1], "true_share": true[0] / true[1]}
            yield {
                **named(seen, labelling, code),
                **truth,
                "count": count[0],
                "total": count[1],
                **with_interval(count, alpha),
            }


def accuracy(seen: Observations, alpha: float) -> Iterator[TableRow]:
    """Each source's recall per class, on every set of which a more trusted source has labels."""
    every = list(seen.labellings.values())
    for labelling in seen.both_sides():
        trusted = [one for one in every[: every.index(labelling)] if not one.by_machine]
        roles = [*["degraded"] * labelling.by_machine, GENERATED, "control"]
        for role, generator in [
            (REAL, REAL),
            *((role, name) for name in seen.generators for role in roles),
        ]:
            rows = seen.rows(role, generator)
            truths = {one.source: one for one in trusted}
            if role == GENERATED:
                # A record knows nothing of a sample, even one that repeats a real image.
                truths.pop(RECORD, None)
            for one in [seen.known] if role == "control" else truths.values():
                truth = one.originals if role == "degraded" else one.codes
                if truth is not None and (truth[rows] != UNLABELLED).any():
                    where = {"role": role, "generator": generator, "checked_by": one.source}
                    labels = labelling.codes[rows], truth[rows], one.weights[rows]
                    yield from ({**where, **r} for r in _recalls(seen, labelling, *labels, alpha))
                    break


def _recalls(
    seen: Observations,
    labelling: Labelling,
    given: Codes,
    truth: Codes,
    weights: Floats,
    alpha: float,
) -> Iterator[TableRow]:
    for code in range(len(seen.answers)):
        if len(answers := given[own := (truth == code) & (given != UNLABELLED)]):
            count = count_definite(answers, code)
            counts = {
                "images": len(answers),
                "unsure": len(answers) - count[1],
                "correct": count[0],
            }
            yield {
                **named(seen, labelling, code),
                **counts,
                **with_interval(weighted_count(answers, code, weights[own]), alpha, "recall"),
            }


def snapshot_shares(seen: Observations, settings: StatsSettings) -> Iterator[TableRow]:
    """The minority's share at each kept stage of each training. The last stage is step 0."""
    table, code = seen.pictures, minority_of(seen, settings)
    for (generator, seed), part in table.iloc[seen.rows("snapshot")].groupby(["generator", "seed"]):
        stages = [(shown, at.index.to_numpy()) for shown, at in part.groupby("images_shown")]
        samples = seen.rows(GENERATED, str(generator))
        final = samples[seen.column("seed")[samples] == seed]
        stages.append((table["images_shown"].iloc[final[0]], final))
        for labelling in seen.both_sides():
            if code is None or not labelling.by_machine or not labelling.covers(stages[0][1]):
                continue
            for step, (shown, rows) in enumerate(stages, 1 - len(stages)):
                count = seen.counted(labelling, rows).of(code)
                stage = {
                    "generator": generator,
                    "seed": seed,
                    "step": step,
                    "images_shown": shown,
                    "final": step == 0,
                }
                counts = {"face_rate": seen.face_rate(rows), "count": count[0], "total": count[1]}
                yield {
                    **named(seen, labelling, code),
                    **stage,
                    **counts,
                    **with_interval(count, settings.alpha),
                }
