"""What a run would do, and why, found by comparing each missing step with its last record."""

from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from imaganation.engine.layout import MANIFEST, RECORD, RESULTS
from imaganation.engine.plan import Plan, Step
from imaganation.engine.record import read_record
from imaganation.errors import InputError

MAX_CAUSES = 4


@dataclass(frozen=True)
class Pending:
    step: Step
    causes: list[str]
    seconds: float | None
    """How long this step, or failing that its nearest kin, took last time."""


def to_make(plan: Plan) -> dict[str, list[str]]:
    """The keys of the steps that must run, with the causes for one that has a record all the same.

    Such a step has lost a file, or what it read has been remade or is about to be.
    """
    causes: dict[str, list[str]] = {}
    made: dict[str, str] = {}
    for key, step in plan.steps.items():
        if not step.record.exists():
            causes[key] = []
            continue
        record = read_record(Path(step.folder))
        made |= {step / name: sha for name, sha in record["outputs"].items()}
        makers = (plan.maker(path) for path in step.needs())
        if found := (
            [f"{path} is missing" for path in lost_outputs(step)]
            or [f"follows {maker.place}" for maker in makers if maker.key in causes][:1]
            or [f"{p} was remade" for p, sha in record["inputs"].items() if made.get(p) != sha][:1]
        ):
            causes[key] = found
    return causes


def pending(plan: Plan) -> list[Pending]:
    last = Plan.read(MANIFEST).steps.values() if MANIFEST.exists() else []
    published = {step.place: step for step in last}
    waiting, redo = [], to_make(plan)
    for step in map(plan.steps.__getitem__, redo):
        record = _last_record(step, published.get(step.place))
        before = Step(**record["step"]) if record else published.get(step.place)
        causes = redo[step.key] or list(_causes(step, before, plan))
        if len(causes) > MAX_CAUSES:
            causes[MAX_CAUSES:] = [f"and {len(causes) - MAX_CAUSES} more"]
        kin = record or _record_of_kin(step, published)
        waiting.append(Pending(step, causes, kin["seconds"] if kin else None))
    return waiting


def lost_outputs(step: Step) -> list[str]:
    names = read_record(Path(step.folder))["outputs"]
    return [step / name for name in names if not Path(step / name).exists()]


def _causes(step: Step, before: Step | None, plan: Plan) -> Iterator[str]:
    folder, step = Path(step.folder), Step(**step.recorded())
    before = before and Step(**before.recorded())
    if folder.exists() or (before and before.key == step.key):
        yield "an earlier attempt did not finish" if folder.exists() else "is missing"
        return
    if before is None:
        yield "is new"
        return
    yield from _differences("", _as_keyed(before, step), _as_keyed(step, before))
    for kind in step.supplied.keys() | before.supplied.keys():
        now, then = step.supplied.get(kind, {}), before.supplied.get(kind, {})
        for path in sorted(now.keys() | then.keys()):
            if now.get(path) != then.get(path):
                change = "is new" if path not in then else "changed" if path in now else "is gone"
                yield f"{path} {change}"
    if step.version != before.version:
        yield "its code changed"
    new = [plan.maker(path).place for path in step.needs() if path not in before.needs()]
    yield from (f"follows {place}" for place in dict.fromkeys(new))
    if step.inputs != before.inputs and not new:
        yield "has fewer inputs"


def _as_keyed(step: Step, other: Step) -> dict[str, Any]:
    """The step's settings, with the defaults filled in where the other step departs from them."""

    def fill(keyed: Any, others: Any, full: Any) -> Any:
        if not isinstance(full, dict) or not isinstance(keyed or others, dict):
            return full
        keyed, others = keyed or {}, others if isinstance(others, dict) else {}
        names = [name for name in full if name in keyed or name in others]
        return {name: fill(keyed.get(name), others.get(name), full[name]) for name in names}

    return fill(step.keyed, other.keyed, step.settings) if step.keyed or other.keyed else {}


def _differences(name: str, then: Any, now: Any) -> Iterator[str]:
    if isinstance(then, dict) and isinstance(now, dict):
        for key in sorted(then.keys() | now.keys()):
            # The report holds the whole config under this name.
            inner = f"{name}.{key}".lstrip(".") if (name, key) != ("", "config") else ""
            yield from _differences(inner, then.get(key), now.get(key))
    elif then != now:
        short = len(f"{then}{now}") < 80
        yield f"{name}: {then} → {now}" if short else f"{name} changed"


def _last_record(step: Step, published: Step | None) -> dict[str, Any] | None:
    """The record behind the published report if there is one, or else the place's newest."""
    if published and published.record.exists():
        return read_record(Path(published.folder))
    records = []
    for path in (RESULTS / step.place).glob(f"*/{RECORD}"):
        try:
            records.append(read_record(path.parent))
        except InputError:
            continue
    return max(records, key=lambda record: record["started"], default=None)


def _record_of_kin(step: Step, published: dict[str, Step]) -> dict[str, Any] | None:
    """Another seed's or site's record."""
    for place, other in published.items():
        kin = other.rule == step.rule and Path(place).parent == Path(step.place).parent
        if kin and other.record.exists():
            return read_record(Path(other.folder))
    return None
