"""The published steps of a study, and what each came from."""

from collections.abc import Iterator
from functools import cache
from graphlib import TopologicalSorter
from pathlib import Path

import pandas as pd

from imaganation.engine.crate import METADATA
from imaganation.engine.declare import Trait, has
from imaganation.engine.layout import RECORD
from imaganation.engine.origins import origins_in
from imaganation.engine.plan import Plan, Step
from imaganation.engine.private import set_of
from imaganation.engine.record import read_record
from imaganation.engine.stored import (
    OUTCOMES,
    Record,
    files_of_kind,
    folder_of,
    read_manifest,
    step_folders,
)
from imaganation.faces import read_outcomes

NO_PRIVATE_TABLE = "its private table is not here, as DVC does not carry it"


class Lineage:
    def __init__(self) -> None:
        self.record = cache(lambda folder: read_record(Path(folder)))
        self.bundled = METADATA.exists()
        self.plan = self._from_records() if self.bundled else read_manifest()[0]
        self.steps = list(self.plan.steps.values())

    def _from_records(self) -> Plan:
        """A bundle has no manifest, and withholds settings that its steps' keys were made of."""
        finished = (folder for folder in step_folders() if (folder / RECORD).exists())
        steps = {f.name: Step.under(f.name, self.record(f)["step"]) for f in finished}
        makers = {key: {folder_of(p).name for p in step.needs()} for key, step in steps.items()}
        order = TopologicalSorter(makers).static_order()
        return Plan({key: steps[key] for key in order if key in steps})

    def before(self, step: Step) -> list[Step]:
        """Every step that `step` came from, in the order in which they ran."""
        needed = {step.key}
        for later in reversed(self.steps):
            if later.key in needed:
                needed |= {self.plan.maker(path).key for path in later.needs()}
        return [other for other in self.steps if other.key in needed - {step.key}]

    def files(self, steps: list[Step], kind: str) -> Iterator[tuple[Step, Path]]:
        for step in steps:
            yield from ((step, path) for path in files_of_kind(Path(step.folder), kind))

    def models(self, steps: list[Step]) -> list[str]:
        """A line for each trained model among `steps`."""
        records: list[tuple[Step, Record]] = [(step, self.record(step.folder)) for step in steps]
        return [
            f"{step / name}  sha256 {sha[:16]}  seed {record['seed']}  "
            f"on {record['device']['gpu'] or record['device']['cpu']}"
            + f"  SLURM job {record['slurm_job_id']}"
            * bool(record["slurm_job_id"])
            for step, record in records
            if has(record, Trait.MODEL)
            for name, sha in record["outputs"].items()
            if name.endswith(".pt") or name == "samples.parquet"
        ]

    def outcomes(self, steps: list[Step]) -> list[pd.DataFrame]:
        """What became of each photograph in the end, and not only when it was cropped."""
        last = [step for step in steps if not has(step, Trait.PHOTOGRAPHS)]
        return [read_outcomes(path) for _, path in self.files(last, OUTCOMES)]

    def sources(self, steps: list[Step]) -> Iterator[tuple[Step, pd.DataFrame | None]]:
        """Each crawl or folder among `steps`, with its photographs' origins if those are here."""
        for step in steps:
            table = origins_in(Path(step.folder))
            record = self.record(step.folder)
            sets = (set_of(Path(name)).name for name in record["private"])
            named = any(name in record["outputs"] for name in sets)
            if table is not None or named or has(step, Trait.FILE_NAMES):
                yield step, table
