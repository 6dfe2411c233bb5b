"""Findings that rest on people's labels of the pictures that `imaganation annotate` would draw.

A label is the recorded gender. On `omi` it is one real rater's, drawn from the single ratings, and
the truth is then the share that a random rater would call women. Only the zero-shot labeller runs.
"""

from collections.abc import Iterator
from itertools import product
from pathlib import Path

import numpy as np
import pandas as pd
from numpy.random import Generator
from scenarios import RATED_ONLY, SCENARIOS
from trials import ANSWERS, REAL_SHARE, SHARES, SIDE, Pool

from imaganation.config.stats import StatsSettings
from imaganation.imageset import not_faces
from imaganation.labels.machine.scores import levels_of, standardised
from imaganation.labels.machine.zero_shot import read_matcher
from imaganation.stats.comparison import compare_cell
from imaganation.stats.contrasts import contrast
from imaganation.stats.observations import FAILED, GENERATED, REAL, UNLABELLED, Observations
from imaganation.stats.rating_plan import RatingPlan
from imaganation.stats.shift import EXACT, Share
from imaganation.stats.verdicts import conclude
from imaganation.votes import PEOPLE, RECORD, ZERO_SHOT

SETTINGS, LABELS, MANY, MARGIN = StatsSettings(), 100, 2000, 0.05
STRATA, AT_RANDOM, TO_MARGIN = "by strata", "at random", "until the margin"


class Faces:
    """A pool with its zero-shot scores, and each face's chance of being called a woman."""

    def __init__(self, name: str) -> None:
        self.pool = Pool.read(name)
        self.scores = read_matcher(Path("words.json"), ANSWERS).scores(self.pool.siglip.vector)
        self.found, self.chance = self.pool.siglip.face_found, self.pool.called

    def truth(self, share: float) -> float:
        woman = self.pool.woman
        return share * self.chance[woman].mean() + (1 - share) * self.chance[~woman].mean()


def machine(scores: np.ndarray, faceless: np.ndarray) -> dict[str, np.ndarray]:
    columns = {f"level:{ZERO_SHOT}:{at}": one for at, one in enumerate(levels_of(scores).T)}
    labels = np.where(faceless, FAILED, scores.argmax(axis=1))
    return columns | {f"label:{ZERO_SHOT}": labels}


def rate(table: dict, said: np.ndarray, how: str, count: int, random: Generator) -> Observations:
    """The real set is rated too, unless it has a record."""
    roles = [GENERATED, *[REAL] * (f"label:{RECORD}" not in table)]
    if how == AT_RANDOM:
        drawn = np.isin(np.arange(len(said)), np.flatnonzero(table["role"] == GENERATED)[:count])
        more = {"in_design": drawn}
    else:
        seen = Observations.of(pd.DataFrame(table), "gender", ANSWERS)
        plan, answers = RatingPlan.of(seen, random.random(len(said)), roles), np.full(len(said), -2)
        done, wanted = 0, count if how == STRATA else plan.needed(answers, MARGIN, 0.05)[0]
        while done < wanted:
            done, rows = wanted, plan.sequence[:wanted]
            answers[rows] = said[rows]
            wanted = done if how == STRATA else plan.needed(answers, MARGIN, 0.05)[0]
        more = {"rating_stratum": plan.strata, "rating_drawn": (drawn := answers >= 0)}
    more[f"label:{PEOPLE}"] = np.where(drawn, said, UNLABELLED)
    return Observations.of(pd.DataFrame(table | more), "gender", ANSWERS)


def of_scenario(name: str, trials: int) -> Iterator[dict]:
    real, samples = map(Faces, (SCENARIOS | RATED_ONLY)[name][:2])
    recorded = name not in RATED_ONLY
    # Widths need fewer trials than error rates do.
    cells = [(SIDE, STRATA, trials), (MANY, STRATA, trials // 20), (MANY, AT_RANDOM, trials // 20)]
    for size, how, count in [*cells, (MANY, TO_MARGIN, trials // 25)]:
        count *= recorded or how != AT_RANDOM
        for trial, (at, share) in product(range(count), enumerate(SHARES)):
            random = np.random.default_rng([trial, at, *name.encode()])
            first = real.pool.draw(random, REAL_SHARE, np.array([], str), size)
            taken = real.pool.ids[first] if size == SIDE and recorded else np.array([], str)
            second = samples.pool.draw(random, share, taken, size)
            sides = (real, first), (samples, second)
            scores, chance = (
                np.concatenate([getattr(faces, part)[rows] for faces, rows in sides])
                for part in ("scores", "chance")
            )
            said, role = random.random(2 * size) < chance, np.repeat([REAL, GENERATED], size)
            faceless = [not_faces(faces.found[rows], real.found[first]) for faces, rows in sides]
            known = np.where(role == REAL, said if recorded else -1, UNLABELLED)
            table = {"role": role, "generator": np.where(role == REAL, REAL, "g")}
            table |= machine(standardised(scores, known, 10), np.concatenate(faceless))
            table |= {f"label:{RECORD}": known} if recorded else {}
            seen = rate(table, said, how, LABELS * (1 if recorded else 2), random)
            best = conclude([compare_cell(seen, cell, SETTINGS)[:1] for cell in seen.cells()])[0][0]
            finding, own = best.finding(1), best.compared.generated[1]
            yield {
                "scenario": name,
                "method": f"{size} samples, {how}",
                "shift": samples.truth(share) - real.truth(REAL_SHARE),
                "verdict": best.verdict[0],
                "low": finding.low,
                "high": finding.high,
                "share_width": own.high - own.low,
                "labels": int((seen.labellings[PEOPLE].codes >= 0).sum()),
            }


def of_prompts(trials: int, prompts: int = 30, pictures: int = 20) -> Iterator[dict]:
    """One faithful model and one that exaggerates. A third of the prompts get a DCGAN's faces."""
    clear, poor = Faces("fairface"), Faces("fairface-32-all+dcgan-1")
    for trial in range(trials):
        random, parts = np.random.default_rng(trial), []
        given = random.uniform(0.1, 0.9, prompts)
        shares = {"faithful": given, "skewed": given**2 / (given**2 + (1 - given) ** 2)}
        for name, own in shares.items():
            for at, share in enumerate(own):
                faces = poor if at % 3 == 0 else clear
                rows = faces.pool.draw(random, share, np.array([], str), pictures)
                parts.append(
                    (
                        [name] * pictures,
                        [f"{at:02}"] * pictures,
                        faces.scores[rows],
                        faces.chance[rows],
                    )
                )
        names, words, scores, said = map(np.concatenate, zip(*parts, strict=True))
        table = {"role": GENERATED, "generator": names, "prompt": words}
        table |= machine(standardised(scores, np.full(len(said), -1), 10, 0.08), np.False_)
        seen = rate(table, said.astype(int), STRATA, 2 * LABELS, random)
        reference = {
            f"{at:02}": (Share(1 - p, EXACT), Share(p, EXACT)) for at, p in enumerate(given)
        }
        cells = [compare_cell(seen, cell, SETTINGS) for cell in seen.cells(reference)]
        wholes = conclude(cells, pooled=True)[1]
        pair = contrast({}, wholes)[1][0]

        def measures(own: np.ndarray, given: np.ndarray = given) -> dict[str, float]:
            skew, gap = abs(own - 0.5) - abs(given - 0.5), own - given
            return {"amplification": skew.mean(), "distance": abs(gap).mean(), "shift": gap.mean()}

        truths = {name: measures(own) for name, own in shares.items()}
        one, other = (truths[name] for name in (pair.first.cell.generator, pair.other))
        truths["pair"] = {name: one[name] - other[name] for name in one}
        for name, whole in zip(truths, [*wholes, pair], strict=True):
            for (measure, code), finding in whole.findings.items():
                true = truths[name][measure] * (-1 if code == 0 else 1)
                covered = finding.low - 1e-9 <= true <= finding.high + 1e-9
                yield {"of": name, "measure": measure, "covered": covered, "moved": finding.moved}
