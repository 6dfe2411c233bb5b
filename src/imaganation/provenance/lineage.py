"""The published steps of a study, and what each came from."""

from collections.abc import Iterator
from functools import cache
from pathlib import Path

import pandas as pd

from imaganation.provenance.origins import origins_in
from imaganation.provenance.record import read_record
from imaganation.provenance.stored import Record, files_of_kind, is_model, read_manifest
from imaganation.study.steps import Step

NO_PRIVATE_TABLE = "its private table is not here, as DVC does not carry it"


class Lineage:
    def __init__(self) -> None:
        self.plan, _ = read_manifest()
        self.steps = list(self.plan.steps.values())
        self.record = cache(lambda folder: read_record(Path(folder)))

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
            if is_model(record)
            for name, sha in record["outputs"].items()
            if name.endswith(".pt")
        ]

    def sources(self, steps: list[Step]) -> Iterator[tuple[Step, pd.DataFrame | None]]:
        """Each crawl or folder among `steps`, with its photographs' origins if those are here."""
        for step in steps:
            table = origins_in(Path(step.folder))
            if table is not None or self.record(step.folder)["private"] or step.rule == "lens":
                yield step, table
