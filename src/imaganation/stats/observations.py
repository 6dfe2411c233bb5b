"""What is known of each picture, and which pictures are compared with which. No face is here."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any, NamedTuple, Self

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from imaganation.config.scales import Scale
from imaganation.stats.means import Floats
from imaganation.stats.shift import Share
from imaganation.stats.strata import (
    PICKED_ALPHA,
    Ints,
    Stratum,
    effective,
    p_unrelated,
    tallied,
    weights_of,
)
from imaganation.votes import (
    CANT_TELL,
    CLASSIFIER,
    NEARLY_ALL,
    NO_LABEL,
    OWN,
    PEOPLE,
    PROBE,
    RECORD,
    SIMULATED,
    TABLE,
    ZERO_SHOT,
)

Rows = NDArray[np.intp]
Codes = NDArray[np.int8]
# Each answer's share in the reference, by prompt. Those under None stand for any other prompt's.
Given = Mapping[str | None, tuple[Share, ...]]
# A picture's code is the position of its answer in the question, or one of these: "can't tell" as
# an answer, no label asked for, and a label that was asked for and not given.
UNSURE, UNLABELLED, FAILED = -1, -2, -3
REAL, GENERATED = "real", "generated"
PANELS = (PEOPLE, SIMULATED)
# Whose labels a machine's are checked against, most trusted first.
TRUSTED = (RECORD, *PANELS)
NOT_GIVEN: Given = {}
NO_ROWS: Rows = np.zeros(0, np.intp)
# The columns of a table of pictures, and what each is taken to be where a table lacks it.
PICTURE_COLUMNS = {"role": GENERATED, "generator": REAL, "seed": 0, "prompt": None, "count": 1}
PICTURE_COLUMNS |= {
    "face_found": True,
    "in_design": False,
    "known_question": None,
    "known_answer": None,
    "shows": None,
}


def trust(source: str) -> tuple[int, str]:
    """A sort key that puts the most trusted source first."""
    order = [*TRUSTED, OWN, CLASSIFIER, ZERO_SHOT, PROBE]
    return (order.index(source) if source in order else len(order)), source


class Tally(NamedTuple):
    """How many pictures have each answer, and each of the other codes."""

    answers: NDArray[np.int64]
    unsure: int
    unlabelled: int
    failed: int

    @property
    def definite(self) -> int:
        return int(self.answers.sum())

    @property
    def labelled(self) -> int:
        return self.definite + self.unsure + self.failed

    def of(self, code: int) -> tuple[int, int]:
        """The pictures with this answer, and those with any definite one."""
        return int(self.answers[code]), self.definite

    def among_all(self, code: int) -> tuple[int, int]:
        others = {UNSURE: self.unsure, FAILED: self.failed}
        return others[code] if code < 0 else int(self.answers[code]), self.labelled


@dataclass(frozen=True, eq=False)
class Labelling:
    """One source's answers to one question, with a code for each picture."""

    source: str
    codes: Codes
    by_machine: bool
    """Otherwise its labels are taken as true, and can correct a machine's."""
    levels: Codes | None = None
    """A machine's score for each answer, if it has any: see `votes.LEVELS`."""
    originals: Codes | None = None
    """For a blurred real picture, the code of the sharp one."""
    votes: pd.DataFrame | None = None
    """A panel's single votes, as `image`, `rater` and `answer`."""
    strata: Ints | None = None
    """Where pictures were drawn for rating with unequal chances, each one's stratum."""
    numbers: Floats | None = None
    """On a scale, each picture's number, or NaN. Real pictures' are shuffled within each band."""

    @cached_property
    def weights(self) -> Floats:
        """How many pictures each label stands for, or all 1 where they had the same chance."""
        if self.strata is None:
            return np.ones(len(self.codes))
        return weights_of(self.strata, self.codes != UNLABELLED)

    @cached_property
    def gives(self) -> set[int]:
        return set(np.unique(self.codes).tolist())

    def covers(self, rows: Rows) -> bool:
        return bool((self.codes[rows] != UNLABELLED).any())


def _by_strata(people: Labelling, table: pd.DataFrame) -> Labelling:
    """Labels that no draw asked for count only if they fall on every stratum of their set alike."""
    strata, codes = table["rating_stratum"].to_numpy(int), people.codes.copy()
    drawn = (table["rating_drawn"] | table["in_design"]).to_numpy(bool)
    for (role, _), rows in table.groupby(["role", "generator"]).indices.items():
        rated = codes[rest := rows[~drawn[rows]]] != UNLABELLED
        if role in (REAL, GENERATED) and p_unrelated(strata[rest], rated) < PICKED_ALPHA:
            codes[rest] = UNLABELLED
    # A picture that is in two sets has a chance of its own in each.
    sets = table.groupby(["role", "generator", "seed"], dropna=False).ngroup().to_numpy()
    strata = np.unique(np.stack([sets, strata]), axis=1, return_inverse=True)[1]
    # In a sitting each rater sees every set, so only a panel's raters add a variance of their own.
    votes = people.votes
    if votes is not None:
        votes = votes[~votes["image"].isin(table["image"][table["rating_drawn"]])]
    return replace(people, codes=codes, strata=strata, votes=votes)


@dataclass(frozen=True, eq=False)
class Cell:
    """One generator's pictures in one stratum, such as a prompt, and their reference."""

    generator: str
    seeds: Mapping[int, Rows]
    real: Rows = field(default_factory=lambda: NO_ROWS)
    given: tuple[Share, ...] | None = None
    """Each answer's share, in place of real pictures."""
    stratum: str | None = None
    controls: Rows = field(default_factory=lambda: NO_ROWS)
    blurred: Rows = field(default_factory=lambda: NO_ROWS)

    @cached_property
    def samples(self) -> Rows:
        return np.concatenate([NO_ROWS, *self.seeds.values()])

    def among(self, chosen: NDArray[np.bool_]) -> Self:
        """The cell of those of its pictures that are `chosen`."""
        seeds = {
            seed: rows[chosen[rows]] for seed, rows in self.seeds.items() if chosen[rows].any()
        }
        real, controls = (rows[chosen[rows]] for rows in (self.real, self.controls))
        return replace(self, seeds=seeds, real=real, controls=controls)


@dataclass(frozen=True, eq=False)
class Observations:
    """Every source's answers to one question. A row may stand for `count` pictures."""

    question: str
    answers: Sequence[str]
    pictures: pd.DataFrame
    labellings: Mapping[str, Labelling]
    validated: bool = True
    """Whether a machine is known to draw the line between the answers where people do."""
    scale: Scale | None = None

    @classmethod
    def of(
        cls,
        table: pd.DataFrame,
        question: str,
        answers: Sequence[str],
        votes: pd.DataFrame | None = None,
    ) -> Self:
        """From a table with any of `PICTURE_COLUMNS`, and each source's codes as `label:SOURCE`.

        Where people rated by strata, it has each picture's `rating_stratum`, and `rating_drawn`.
        Scores are `level:SOURCE:CODE`, and the codes of blurred pictures' originals `sharp:SOURCE`.
        Numbers on a scale are `number:SOURCE`.
        """
        lacking = {name: usual for name, usual in PICTURE_COLUMNS.items() if name not in table}
        table = table.reset_index(drop=True).assign(**lacking)
        sources = [name.removeprefix("label:") for name in table if name.startswith("label:")]
        compared, labellings = table["role"].isin([REAL, GENERATED]).to_numpy(), {}
        for source in sorted(sources, key=trust):
            names = [f"level:{source}:{code}" for code in range(len(answers))]
            levels, sharp = (
                table[own].to_numpy(np.int8) if np.isin(own, table.columns).all() else None
                for own in (names, f"sharp:{source}")
            )
            codes, by_machine = table[f"label:{source}"].to_numpy(np.int8), source not in TRUSTED
            if source in (OWN, TABLE):
                # Labels of a part correct a machine's. With no machine, the rest are missing.
                lacking_label = compared & (codes == UNLABELLED)
                alone = not set(sources) - {source, *TRUSTED}
                if by_machine := alone or lacking_label.sum() < NEARLY_ALL * compared.sum():
                    codes = np.where(lacking_label, FAILED, codes).astype(np.int8)
            own = (
                votes[votes["source"] == source] if votes is not None and source in PANELS else None
            )
            numbers = table[name].to_numpy(float) if (name := f"number:{source}") in table else None
            labellings[source] = Labelling(
                source, codes, bool(by_machine), levels, sharp, own, numbers=numbers
            )
        if PEOPLE in labellings and "rating_stratum" in table:
            labellings[PEOPLE] = _by_strata(labellings[PEOPLE], table)
        return cls(question, answers, table.filter(regex="^[^:]*$"), labellings)

    def column(self, name: str) -> NDArray[Any]:
        """Of `pictures`, as an array that is made once."""
        if name not in self._arrays:
            self._arrays[name] = self.pictures[name].to_numpy()
        return self._arrays[name]

    @cached_property
    def _arrays(self) -> dict[str, NDArray[Any]]:
        return {}

    @cached_property
    def images(self) -> NDArray[np.intp]:
        """A number for each distinct picture. A collapsed generator repeats a few."""
        own = self.pictures.get("image", self.pictures.index)
        return np.asarray(pd.factorize(own)[0])

    @cached_property
    def known(self) -> Labelling:
        """The class of each control or rated sample, and UNLABELLED for every other picture."""
        own = (self.pictures["role"] == "control") & (
            self.pictures["known_question"] == self.question
        )
        codes = pd.Index(self.answers).get_indexer(self.pictures["known_answer"])
        panel = next(
            (one for one in self.labellers(self.rows(GENERATED)) if not one.by_machine), None
        )
        codes = np.where(own, codes, panel.codes if panel else UNLABELLED).astype(np.int8)
        return Labelling("known class", codes, False, strata=panel.strata if panel else None)

    def rows(self, role: str, generator: str | None = None) -> Rows:
        chosen = self.column("role") == role
        if generator is not None:
            chosen &= self.column("generator") == generator
        return np.flatnonzero(chosen)

    @cached_property
    def generators(self) -> list[str]:
        return list(pd.unique(self.column("generator")[self.rows(GENERATED)]))

    def sets(self) -> dict[str, Rows]:
        """The real set, and each generator's samples."""
        return {REAL: self.rows(REAL)} | {
            name: self.rows(GENERATED, name) for name in self.generators
        }

    def tally(self, codes: Codes, rows: Rows) -> Tally:
        """Of these rows, whose codes are `codes`."""
        counts = np.bincount(codes - FAILED, self.column("count")[rows], len(self.answers) - FAILED)
        failed, unlabelled, unsure = map(int, counts[:-FAILED])
        return Tally(counts[-FAILED:].astype(np.int64), unsure, unlabelled, failed)

    def counted(self, labelling: Labelling, rows: Rows) -> Tally:
        """Labels that were drawn with unequal chances are weighted, and give effective counts."""
        codes = labelling.codes[rows]
        if labelling.strata is None or (rated := codes != UNLABELLED).all():
            return self.tally(codes, rows)
        weights = effective(labelling.weights[rows][rated])
        counts = np.bincount(codes[rated] - FAILED, weights, len(self.answers) - FAILED).round()
        return Tally(counts[-FAILED:].astype(np.int64), int(counts[2]), int((~rated).sum()), 0)

    def strata(self, labelling: Labelling, rows: Rows) -> list[Stratum]:
        assert labelling.strata is not None
        own = labelling.strata[rows], labelling.codes[rows], self.images[rows]
        return tallied(*own, len(self.answers))

    def face_rate(self, rows: Rows) -> float:
        counts = self.column("count")[rows]
        return float(counts @ self.column("face_found")[rows] / counts.sum())

    def labellers(self, rows: Rows) -> list[Labelling]:
        """The sources that answer by looking, as a record does not, and have seen these rows."""
        return [
            one for one in self.labellings.values() if one.source != RECORD and one.covers(rows)
        ]

    def both_sides(self) -> list[Labelling]:
        """The labellers that have seen real images, or any at all where there are none."""
        return self.labellers(real if len(real := self.rows(REAL)) else self.rows(GENERATED))

    def truth(self, rows: Rows) -> Labelling | None:
        """The most trusted labels of these rows that no machine gave."""
        return next(
            (o for o in self.labellings.values() if not o.by_machine and o.covers(rows)), None
        )

    def kinds(self, labelling: Labelling) -> dict[str, int]:
        """The name and code of each answer, and of what a source gives in place of one."""
        others = {CANT_TELL: UNSURE} | ({NO_LABEL: FAILED} if FAILED in labelling.gives else {})
        return {answer: code for code, answer in enumerate(self.answers)} | others

    def minority(self, cell: Cell, least: int) -> int | None:
        """The reference's rarest answer. Of two as rare, the one that the samples have less of."""
        if cell.given:
            counts, least = np.array([share.value for share in cell.given]), 0
        else:
            tallies = [self.counted(one, cell.real).answers for one in self.labellings.values()]
            if not (most := max(map(sum, tallies), default=0)):
                return None
            # A record of a few images is often balanced on purpose, so it cannot name the minority.
            counts = next(counts for counts in tallies if counts.sum() >= 0.9 * most)
        seen = (self.counted(one, cell.samples).answers for one in self.labellers(cell.samples))
        drawn = max(seen, key=sum, default=counts)
        # A stray answer that a few images have is no minority, unless there is no other.
        able = next(
            (m for m in (counts > max(least - 1, 0), counts > 0) if m.sum() > 1), counts >= 0
        )
        return int(min(np.flatnonzero(able), key=lambda at: (round(counts[at], 9), drawn[at])))

    def cells(self, given: Given = NOT_GIVEN) -> Iterator[Cell]:
        """Each generator's, for each of its prompts.

        A prompt's reference is its `given` shares or its own real pictures, or else those of none.
        """
        seeds, prompts = (
            self.pictures["seed"].fillna(0).astype(int),
            self.pictures["prompt"].fillna(""),
        )
        keys = [self.pictures["role"], self.pictures["generator"].fillna(""), prompts, seeds]
        reals: dict[str, list[Rows]] = {}
        found: dict[str, dict[str, dict[int, Rows]]] = {}
        groups = self.pictures.groupby(keys).indices
        for (role, generator, prompt, seed), rows in sorted(groups.items(), key=lambda g: g[1][0]):
            if role == GENERATED:
                found.setdefault(generator, {}).setdefault(prompt, {})[int(seed)] = rows
            elif role == REAL:
                reals.setdefault(prompt, []).append(rows)
        real = {prompt: np.sort(np.concatenate(parts)) for prompt, parts in reals.items()}
        known = {*real, *given}
        for generator, strata in found.items():
            controls, blurred = self.rows("control", generator), self.rows("degraded", generator)
            if "" not in strata:
                # A prompt may have few rated pictures of its own, so the model's serve as controls.
                used = [p for p in strata if not known.isdisjoint([p, None, ""])]
                samples = np.concatenate(
                    [NO_ROWS, *(rows for p in used for rows in strata[p].values())]
                )
                controls = np.concatenate([controls, samples[self.known.codes[samples] >= 0]])
            for prompt, own in sorted(strata.items()):
                shares = given.get(prompt) or given.get(None)
                rows = NO_ROWS if shares else real.get(prompt, real.get("", NO_ROWS))
                yield Cell(generator, own, rows, shares, prompt or None, controls, blurred)
