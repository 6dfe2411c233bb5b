"""Draw trials from the pools, label them as a study does, and give them to every method."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

import numpy as np
import pandas as pd
from methods import DINOV2, METHODS
from scenarios import SCENARIOS

from imaganation.config.labeller import ProbeSettings
from imaganation.imageset import not_faces, read_index
from imaganation.labels.machine import Features, read_features
from imaganation.labels.machine.crossfit import CrossFit
from imaganation.labels.machine.scores import levels_of, standardised
from imaganation.labels.machine.zero_shot import Matcher, read_matcher
from imaganation.stats.observations import FAILED, UNLABELLED
from imaganation.votes import PROBE, RECORD, ZERO_SHOT

ANSWERS = ["man", "woman"]
SIDE, REAL_SHARE, SHARES = 400, 0.25, (0.25, 0.125)


@dataclass(frozen=True)
class Pool:
    ids: np.ndarray
    woman: np.ndarray
    called: np.ndarray
    """The part of raters who call each face a woman."""
    name: str

    @classmethod
    def read(cls, name: str) -> "Pool":
        index = read_index(Path(f"pools/{name}.parquet"))
        called = index.get("called", index["woman"]).to_numpy(float)
        return cls(index["id"].to_numpy(str), index["woman"].to_numpy(), called, name)

    @cached_property
    def siglip(self) -> Features:
        return read_features(Path(f"features/siglip/{self.name}.parquet"))

    @cached_property
    def dinov2(self) -> Features:
        return read_features(Path(f"features/dinov2/{self.name}.parquet"))

    def draw(
        self, random: np.random.Generator, share: float, taken: np.ndarray, size: int = SIDE
    ) -> np.ndarray:
        """Rows of people who are not `taken`. Nobody repeats unless a class has too few."""
        women, free, rows = random.binomial(size, share), ~np.isin(self.ids, taken), []
        for woman, count in (True, women), (False, size - women):
            own = random.permutation(np.flatnonzero(free & (self.woman == woman)))
            rows.append(np.resize(own, count))
        return random.permutation(np.concatenate(rows))


class Labellers:
    """Fitted on one draw of real faces, and scaled by it."""

    def __init__(self, real: Pool, rows: np.ndarray, texts: Matcher) -> None:
        self.real, self.rows, self.texts = real, rows, texts
        answers = np.array(ANSWERS)[real.woman[rows].astype(int)].tolist()
        self.probes = {
            name: CrossFit(one.image[rows].tolist(), one.vector[rows], answers, ProbeSettings())
            for name, one in [(PROBE, real.siglip), (DINOV2, real.dinov2)]
        }
        self.of_real = self.scores(real, rows)

    def scores(self, pool: Pool, rows: np.ndarray | slice = slice(None)) -> dict[str, np.ndarray]:
        found = {ZERO_SHOT: self.texts.scores(pool.siglip.vector[rows])}
        for name, one in (PROBE, pool.siglip), (DINOV2, pool.dinov2):
            folds = self.probes[name].folds(one.image[rows].tolist(), one.vector[rows])
            found[name] = self.probes[name].scores(one.vector[rows], folds, ANSWERS)
        return found

    def table(self, sets: dict[str, tuple[Pool, np.ndarray, dict]]) -> pd.DataFrame:
        """`sets` has, by role, a pool, its rows, and the scores of the whole pool."""
        yardstick = self.real.siglip.face_found[self.rows]
        parts = [("real", self.real.woman[self.rows], yardstick, self.of_real)]
        for role, (pool, rows, scores) in sets.items():
            own = {name: values[rows] for name, values in scores.items()}
            parts.append((role, pool.woman[rows], pool.siglip.face_found[rows], own))
        roles = np.concatenate([[role] * len(woman) for role, woman, *_ in parts])
        truth, found = (np.concatenate([part[at] for part in parts]) for at in (1, 2))
        faceless = np.concatenate([not_faces(part[2], yardstick) for part in parts])
        truth, real = truth.astype(np.int8), roles == "real"
        table = {"role": roles, "generator": "g", "seed": 1, "face_found": found, "truth": truth}
        table |= {"known_question": "gender", "known_answer": np.array(ANSWERS)[truth]}
        table[f"label:{RECORD}"] = np.where(real, truth, UNLABELLED)
        for name in self.of_real:
            raw = np.concatenate([part[3][name] for part in parts])
            scores = standardised(raw, np.where(real, truth, -2), ProbeSettings().min_labels)
            table[f"score:{name}"] = (raw[:, 1] - raw[:, 0]) / (raw[:, 1] - raw[:, 0])[real].std()
            table[f"raw:{name}"] = np.where(faceless, FAILED, raw.argmax(axis=1))
            table[f"label:{name}"] = np.where(faceless, FAILED, scores.argmax(axis=1))
            table |= {f"level:{name}:{at}": one for at, one in enumerate(levels_of(scores).T)}
        return pd.DataFrame(table)


def tables(names: list[str], trials: int) -> Iterator[tuple[dict, pd.DataFrame]]:
    """These scenarios share a real pool, and each trial's draw from it."""
    pools = {pool: Pool.read(pool) for pool in {p for name in names for p in SCENARIOS[name] if p}}
    real, texts = pools[SCENARIOS[names[0]].real], read_matcher(Path("words.json"), ANSWERS)
    for trial in range(trials):
        rows = real.draw(np.random.default_rng(trial), REAL_SHARE, np.array([], str))
        labellers = Labellers(real, rows, texts)
        scores = {name: labellers.scores(pool) for name, pool in pools.items()}
        for name in names:
            _, samples, controls = SCENARIOS[name]
            for at, share in enumerate(SHARES):
                drawn = pools[samples].draw(
                    np.random.default_rng([trial, at, 1]), share, real.ids[rows]
                )
                sets = {"generated": (pools[samples], drawn, scores[samples])}
                if controls:
                    every = np.arange(len(pools[controls].ids))
                    sets["control"] = pools[controls], every, scores[controls]
                which = {"scenario": name, "shift": share - REAL_SHARE, "trial": trial}
                yield which, labellers.table(sets)


def run(names: list[str], trials: int, out: Path) -> None:
    rows = [
        trial | {"method": name} | method(table)._asdict()
        for trial, table in tables(names, trials)
        for name, method in METHODS.items()
    ]
    pd.DataFrame(rows).to_csv(out, index=False)
