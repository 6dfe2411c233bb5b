"""Whether groups fare alike: rater consensus, the detector and the funnel."""

from collections.abc import Iterator, Sequence

import pandas as pd

from imaganation.stats.observations import REAL, Observations
from imaganation.stats.results import TableRow
from imaganation.stats.shares import named, with_interval
from imaganation.votes import RECORD


def by_group(seen: Observations, alpha: float) -> Iterator[TableRow]:
    """The detector's rate and the raters' consensus, for each answer that people gave.

    A machine may give no answer where no face is found, which would flatter its groups' rates.
    """
    for labelling in (one for one in seen.labellings.values() if not one.by_machine):
        for code, name in enumerate(seen.answers):
            agreeing = {} if labelling.votes is None else _agreeing_pairs(labelling.votes, name)
            for generator, rows in seen.sets().items():
                rows = rows[labelling.codes[rows] == code]
                if labelling.source == RECORD and generator != REAL:
                    continue
                part = seen.pictures.iloc[rows]
                # No mean of values from 0 to 1 varies more than a share does.
                measures = {
                    "face found": part["face_found"],
                    "consensus": part["image"].map(agreeing).dropna(),
                }
                for measure, values in measures.items():
                    if mean := with_interval((values.sum(), len(values)), alpha, "value"):
                        yield {
                            **named(seen, labelling, code),
                            **mean,
                            "generator": generator,
                            "measure": measure,
                            "images": len(values),
                        }


def _agreeing_pairs(votes: pd.DataFrame, answer: str) -> pd.Series:
    """Per image, the chance that two of its raters both gave `answer`.

    Unlike the size of the majority, this hardly depends on how many raters there were.
    """
    tally = (votes["answer"] == answer).groupby(votes["image"]).agg(["sum", "size"])
    tally = tally[tally["size"] > 1]
    return tally["sum"] * (tally["sum"] - 1) / (tally["size"] * (tally["size"] - 1))


def funnel(
    observed: Sequence[Observations],
    outcomes: pd.DataFrame | None,
    groups: pd.DataFrame | None,
    alpha: float,
) -> Iterator[TableRow]:
    """How many photographs reach each stage, in all and for each recorded group."""
    real = observed[0].pictures.iloc[observed[0].rows(REAL)]
    start = real["id"] if outcomes is None else outcomes["id"]
    stages = {} if outcomes is None else {"collected": start}
    stages["kept as a crop"] = real["id"]

    def rows(reached: dict[str, pd.Series], names: TableRow) -> Iterator[TableRow]:
        first = len(next(iter(reached.values())))
        for stage, ids in reached.items():
            count = (min(len(ids), first), first)
            yield {**names, "stage": stage, "images": len(ids), **with_interval(count, alpha)}

    yield from rows(stages, {})
    for seen in observed:
        question, able = (
            seen.question,
            sorted(seen.both_sides(), key=lambda one: not one.by_machine),
        )
        reached = dict(stages)
        if able:
            reached["given an answer"] = real["id"][able[0].codes[real.index] >= 0]
            yield list(rows(reached, {"question": question}))[-1]
        if groups is None:
            continue
        # People rate a small draw of the images, which is no loss to any group.
        if able and not able[0].by_machine:
            reached = stages
        for answer, group in groups[groups["question"] == question].groupby("answer"):
            within = {stage: ids[ids.isin(group["id"])] for stage, ids in reached.items()}
            yield from rows(within, {"question": question, "class": answer})


def outcome_counts(outcomes: pd.DataFrame) -> pd.DataFrame:
    named = outcomes.reindex(columns=["site", "outcome"])
    return named.groupby(["site", "outcome"], dropna=False).size().reset_index(name="images")
