"""How the labels of paired faces changed, such as their perceived gender."""

from collections.abc import Iterator, Mapping

import numpy as np
import pandas as pd
from scipy.special import bdtr

from imaganation.config.questions import Question
from imaganation.stats.checks import band
from imaganation.stats.comparison import MISSING, NEAR_THE_LINE
from imaganation.stats.effects import INCONCLUSIVE, Check, Effect, decide
from imaganation.stats.means import mean_of
from imaganation.stats.observations import trust
from imaganation.stats.results import TableRow
from imaganation.tone.findings import ALL
from imaganation.tone.paired import groups_of, numbers
from imaganation.votes import CANT_TELL


def with_labels(pairs: pd.DataFrame, votes: pd.DataFrame, scores: pd.DataFrame) -> pd.DataFrame:
    """Add `before:<question>` and `after:<question>` from the most trusted source's votes.

    Its score for each answer after the change is added as `level:<question>:<answer>`.
    """
    added = {}
    for name, cast in votes.groupby("question"):
        source = min(cast["source"].unique(), key=trust)
        answers = cast[cast["source"] == source].set_index("image")["answer"]
        for side in ("before", "after"):
            added[f"{side}:{name}"] = pairs[f"{side}_image"].map(answers).fillna(CANT_TELL)
        for answer, own in scores[
            (scores["question"] == name) & (scores["source"] == source)
        ].groupby("answer"):
            added[f"level:{name}:{answer}"] = pairs["after_image"].map(
                own.set_index("image")["level"]
            )
    return pairs.assign(**added)


def label_shifts(
    pairs: pd.DataFrame, faces: pd.DataFrame, questions: Mapping[str, Question], alpha: float
) -> Iterator[TableRow]:
    """The change in each answer's share, in each group of `faces`.

    Shares are over the faces with a definite answer before and after, for every seed. Those that
    the change left with no label are bounded at their extremes.
    """

    def wide(column: str) -> np.ndarray:
        return pairs.pivot(index="pair", columns="seed", values=column).loc[faces.index].to_numpy()

    for name, question in ((n, q) for n, q in questions.items() if f"before:{n}" in pairs):
        before, after = (wide(f"{side}:{name}").astype(str) for side in ("before", "after"))
        labelled = (before != CANT_TELL).all(axis=1)
        definite, effects, rows = labelled & (after != CANT_TELL).all(axis=1), {}, {}
        for answer in question.answers:
            was, now, level = (
                (before == answer).astype(float),
                after == answer,
                f"level:{name}:{answer}",
            )
            shifted = [wide(level) >= at for at in (-band(None), band(None)) if level in pairs]
            filled = [
                np.where(after == CANT_TELL, fill, now)
                for fill in (0, 1)
                if (labelled & ~definite).any()
            ]
            for group, members in ((g, m) for g, m in groups_of(faces) if (m & definite).any()):
                change = (now - was)[chosen := members & definite]
                gained, lost = (int((np.sign(change.sum(axis=1)) == s).sum()) for s in (1, -1))
                # A sign test on faces, which for one seed is McNemar's exact test.
                p = min(2 * float(bdtr(min(gained, lost), gained + lost, 0.5)), 1)
                checks = [
                    Check(tuple(mean_of((one - was)[chosen]) for one in shifted), NEAR_THE_LINE),
                    Check(
                        tuple(mean_of((one - was)[members & labelled]) for one in filled),
                        MISSING,
                        INCONCLUSIVE,
                    ),
                ]
                effects[group, answer] = Effect(
                    mean_of(change), 0, tuple(checks), exact_p=p, always_exact=True
                )
                counts = {
                    "faces": int(chosen.sum()),
                    "cant_tell": int((members & ~definite).sum()),
                    "gained": gained,
                    "lost": lost,
                }
                rows[group, answer] = {
                    **counts,
                    "before": was[chosen].mean(),
                    "after": now[chosen].mean(),
                    "p_mcnemar": p,
                }
        # Two answers make one test. Everyone's results are corrected apart from the groups'.
        tested = question.answers[: 1 if len(question.answers) == 2 else None]
        families = (
            {k: e for k, e in effects.items() if (k[0] == ALL) == whole and k[1] in tested}
            for whole in (True, False)
        )
        found = {
            key: finding for family in families for key, finding in decide(alpha, family).items()
        }
        for (group, answer), row in rows.items():
            finding = found.get((group, answer)) or found[group, tested[0]].mirrored()
            yield {"question": name, "answer": answer, "group": group, **row, **numbers(finding)}
