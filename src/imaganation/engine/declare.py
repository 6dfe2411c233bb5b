"""A step is declared once. Its jobs, keys and records, and every command, read the declaration."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from enum import Flag, auto
from pathlib import Path
from typing import TYPE_CHECKING, Any, Concatenate, Generic, ParamSpec

from imaganation.config.root import Config
from imaganation.engine.plan import Plan, Step

if TYPE_CHECKING:
    import pandas as pd

    from imaganation.engine.job import Job
    from imaganation.engine.planner import Planner

P = ParamSpec("P")
SetsBehind = Callable[[Plan, Step, Mapping[str, Any]], Iterable[str]]


class Trait(Flag):
    NETWORK = auto()
    """It needs the network, so `verify` never recomputes it."""
    IRREPLACEABLE = auto()
    """What it made cannot be made again, so neither `clean` nor a forced run touches it."""
    PHOTOGRAPHS = auto()
    """It holds photographs, or crops of them, row by row. `forget` amends it."""
    FILE_NAMES = auto()
    """It keeps its photographs' names in private files that are no table of a set."""
    MODEL = auto()
    """It trains. `forget` marks it as stale, and only its first losses can be compared."""
    TABLES = auto()
    """It reads only tables that hold no face, so a bundle recomputes it."""
    QUOTES = auto()
    """Readers see what it reads, so a bundle holds the tables among that."""
    MERGES_VOTES = auto()
    """Its labels follow from its votes, which a bundle can check without the raters' files."""
    SIMULATED = auto()
    """It stands in for people, which a bundle must say."""
    REUSABLE = auto()
    """It is slow, so it takes over the outputs of a job whose inputs had the same bytes."""
    SHARDED = auto()
    """Where it would take long, the jobs of `<rule>_shard` do its work first, side by side."""


NO_TRAITS = Trait(0)
QUICK = 0.002


class Given:
    """All that one job sees. `settings` go by their config keys, and `at` fills its place.

    `size` is the number of images that it handles, if that is not the number in its inputs, and
    `pace` replaces the declaration's. Both only size requests, and are in no key.
    """

    def __init__(
        self,
        *,
        at: Mapping[str, object] | None = None,
        version: object = None,
        settings: Mapping[str, Any] | None = None,
        supplied: Mapping[str, Sequence[Path]] | None = None,
        size: int | None = None,
        pace: float | None = None,
        **inputs: Any,
    ) -> None:
        self.size, self.pace = size, pace
        self.at, self.version, self.inputs = at or {}, version, inputs
        self.settings, self.supplied = settings or {}, supplied or {}


@dataclass
class Declaration(Generic[P]):
    plan: Callable[Concatenate["Planner", P], Given]
    place: str
    outputs: Sequence[str]
    version: object
    traits: Trait
    when: Callable[[Config], object] | None
    published: Mapping[str, str]
    sets_behind: SetsBehind | None
    pace: float
    run: Callable[["Job"], None] = field(init=False)
    check: Callable[["Job"], None] | None = None
    flaw: Callable[[Mapping[str, Any]], str | None] | None = None
    """From a record, what is known to be wrong with the work of the release that wrote it."""
    file_names: Callable[[Path], "pd.DataFrame | None"] | None = None
    """From a folder of this step, a row for each file that it read: the `id` of its photograph,
    its name as `origin`, and the kind under which it was `supplied` if it is no such photograph."""
    unlinkers: Mapping[str, Callable[["pd.DataFrame"], "pd.DataFrame"]] = field(
        default_factory=dict
    )
    """By kind of table, what makes it tell nothing of any one photograph."""
    personal_columns: Sequence[str] = ()
    """A table that has one of these describes single photographs, and goes in no bundle."""

    @property
    def rule(self) -> str:
        return self.plan.__name__

    def __call__(self, study: "Planner", /, *arguments: P.args, **keywords: P.kwargs) -> Step:
        """Add the step to the study's plan, after those that it needs."""
        return study.add(self, *arguments, **keywords)

    def job(self, run: Callable[["Job"], None]) -> None:
        """Name what a job does. It imports its stage inside, so that planning imports none."""
        self.run = run

    def precheck(self, check: Callable[["Job"], None]) -> None:
        """Name what finds a fault in the user's files at once, before any job is started."""
        self.check = check


# By rule. Importing `imaganation.steps` fills it.
DECLARED: dict[str, Declaration[...]] = {}


def step(
    place: str,
    *outputs: str,
    version: object = None,
    traits: Trait = NO_TRAITS,
    when: Callable[[Config], object] | None = None,
    published: Mapping[str, str] | None = None,
    sets_behind: SetsBehind | None = None,
    pace: float = QUICK,
) -> Callable[[Callable[Concatenate["Planner", P], Given]], Declaration[P]]:
    """Declare the step of the rule that has the decorated function's name.

    It writes `outputs` in `results/<place>/<key>/`. A costly step names a `version`, so that it
    survives changes to its code; any other is keyed by its code. It is planned when another step
    calls it, or `when` holds for the config. `published` maps stable names to its files, and
    `sets_behind` tells `trace` which image sets a row of its tables counts. `pace` is about the
    seconds that an image takes one slow core.
    """

    def declare(plan: Callable[Concatenate["Planner", P], Given]) -> Declaration[P]:
        made = Declaration(
            plan, place, outputs, version, traits, when, published or {}, sets_behind, pace
        )
        DECLARED[made.rule] = made
        return made

    return declare


def has(step: Step | Mapping[str, Any], trait: Trait) -> bool:
    """Whether a step, or a record's, has the trait. Another release's rule has none."""
    assert DECLARED, "import imaganation.steps first"
    declared = DECLARED.get(step.rule if isinstance(step, Step) else step["step"]["rule"])
    return bool(declared and trait & declared.traits)


def places_with(trait: Trait) -> list[Path]:
    """Below `results/`. An unfinished job has no record, and is known by where it lies."""
    return [Path(d.place.partition("{")[0]) for d in DECLARED.values() if trait & d.traits]
