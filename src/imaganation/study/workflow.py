"""The Snakefile's view of a study. Every cluster job parses this again, so it imports little."""

import atexit
import json
import os
import secrets
import shlex
import shutil
import sys
from collections.abc import Callable, Iterable, Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import Any

from snakemake.io import ancient, touch

from imaganation.config.load import Overrides, load_config
from imaganation.engine import locks
from imaganation.engine.declare import DECLARED, Trait, has
from imaganation.engine.failures import failures
from imaganation.engine.frozen import frozen_votes
from imaganation.engine.job import Job
from imaganation.engine.kept import put_back
from imaganation.engine.layout import (
    BRIEF,
    LOGS,
    NEIGHBOURS,
    PACKAGE,
    PLAN_VARIABLE,
    RECORD,
    RESULTS,
    RUNS,
    STATE,
    VOTES,
    WORKFLOW,
)
from imaganation.engine.plan import Plan, Step
from imaganation.engine.private import keep_to_owner, restore_private_tables
from imaganation.engine.publish import is_published
from imaganation.engine.status import to_make
from imaganation.engine.upgrade import upgrade
from imaganation.errors import DISK_FULL, ImaganationError, explain
from imaganation.exclusions import Exclusions
from imaganation.gitignore import keep_from_git
from imaganation.steps import make_plan
from imaganation.study.executor import watch_executor
from imaganation.study.progress import Progress
from imaganation.study.requests import LIMIT, Request, requests_of

# With less, Snakemake cannot keep its own books, and fails with no useful message.
MIN_FREE_BYTES = 2**20


@contextmanager
def _without_traceback() -> Iterator[None]:
    try:
        yield
    except (ImaganationError, OSError) as error:
        sys.exit(f"Error: {explain(error)}")


class Study:
    """The plan that this run follows, and each rule's files in it.

    The controlling process plans once and freezes the plan in a file for its jobs. So the config
    can be edited, and votes can arrive, while jobs wait in a queue.

    A key stands for all that went into a file, so no file's age may cause a rerun, and data are
    `ancient()`. That would also hide a forced job from those that follow it. So each job leaves
    a stamp, which they take as a plain input. A valid step starts with one that is older than all.
    """

    def __init__(
        self,
        overrides: Overrides,
        *,
        controller: bool,
        dry_run: bool,
        use_conda: bool,
        limit: int | None,
    ) -> None:
        """`overrides` names the files, since Snakemake's own reading of YAML respells values.

        `limit` is the most minutes that the site gives a job.
        """
        self._invalid: set[str] = set()
        self._limit = limit or LIMIT
        self._progress: Progress | None = None
        with _without_traceback():
            if controller:
                self._freeze(overrides, dry_run)
            else:
                self._lock = locks.hold_cluster_job()
                self._file = Path(os.environ[PLAN_VARIABLE])
                self.plan = Plan.read(self._file)
                asked = json.loads(self._file.read_bytes())["requests"]
                self._requests = {key: Request(*one) for key, one in asked.items()}
            self._python = _conda_python() if use_conda else shlex.quote(sys.executable)

    def _freeze(self, overrides: Overrides, dry_run: bool) -> None:
        if _disk_is_full():
            raise ImaganationError(DISK_FULL)
        locks.require_no_forgetting()
        config = load_config(overrides=overrides)
        self._drawn = config.drawn
        keep_from_git(Path(), config.personal_paths, config.shared_paths)
        atexit.register((held := ExitStack()).close)
        frozen = {} if dry_run else held.enter_context(frozen_votes())
        self.plan, self._file = make_plan(config, frozen), RUNS / secrets.token_hex(4) / "plan.json"
        if not dry_run:
            locks.wait_for_leftover_jobs()
            upgrade(self.plan)
        if os.environ.pop(BRIEF, None) and not dry_run:
            self._progress = Progress(self.plan)
        self._invalid = set(to_make(self.plan))
        self._requests = requests_of(self.plan, self._invalid, self._limit)
        self.plan.write(self._file, for_jobs=True, requests=self._requests)
        keep_to_owner()
        os.environ[PLAN_VARIABLE] = str(self._file)
        atexit.register(self._discard)
        for key in self.plan.steps.keys() - self._invalid:
            (stamp := Path(self._stamp(self.plan.steps[key]))).parent.mkdir(
                parents=True, exist_ok=True
            )
            stamp.touch()
            os.utime(stamp, (0, 0))

    def _discard(self) -> None:
        shutil.rmtree(self._file.parent, ignore_errors=True)

    def start(self, dag: Any, *, on_slurm: bool) -> None:
        with _without_traceback():
            for folder in RESULTS, *LOGS:
                folder.mkdir(exist_ok=True)
            self._lock = locks.take_folder()
            # Jobs can outlive this process, so their plan stays until the next run.
            atexit.unregister(self._discard)
            atexit.register(put_back)
            for earlier in set(RUNS.iterdir()) - {self._file.parent}:
                shutil.rmtree(earlier, ignore_errors=True)
            for job in dag.needrun_jobs():
                key = job.wildcards_dict.get("key")
                if key and (dag.reason(job).forced or key not in self._invalid):
                    self._force(self.plan.steps[key])
            restore_private_tables()
            for job in dag.needrun_jobs():
                if check := job.rule.name in DECLARED and DECLARED[job.rule.name].check:
                    step = self.plan.steps[job.wildcards_dict["key"]]
                    check(Job(step, Path(step.folder)))
            if on_slurm:
                watch_executor(self.plan, self._file.parent)
            # A pull, or a copy from a server, can bring back a picture that raters were shown.
            if (exclusions := Exclusions.read()).ids:
                from imaganation.labels.people.archive import forget_images

                forget_images(VOTES, exclusions=exclusions)
            if self._progress:
                self._progress.start(dag)

    def finish(self) -> None:
        """Print the findings, if the run made them. An audit's command prints its own."""
        if not self._progress:
            return
        self._progress.end()
        if is_published(self.plan) and not NEIGHBOURS.is_symlink():
            from imaganation.report.terminal import MOST_LINES, published_lines

            print(*published_lines(self.plan.published, self._drawn, MOST_LINES), sep="\n")

    def _force(self, step: Step) -> None:
        """A forced job resumes nothing, but it must find what its shards have just done."""
        if self._requests[step.key].shards:
            shutil.rmtree(step / "work", ignore_errors=True)
        else:
            self._file.with_name(f"{step.key}.forced").touch()

    def advice(self) -> str:
        """The last words of a failed run."""
        if self._progress:
            self._progress.end()
        if _disk_is_full():
            return f"Error: {DISK_FULL}"
        causes = dict.fromkeys(file.read_text() for file in failures(self._file.parent))
        return "\n".join([*causes, "Finished work is kept. Mend what failed, and run again."])

    def made_by(self, *rules: str) -> Callable[[Any], list[Any]]:
        """An input function: what the job's step reads, all of which these rules must make."""

        def files(wildcards: Any) -> list[Any]:
            step = self.plan.steps[wildcards.key]
            if step.place != DECLARED[step.rule].place.format_map(dict(wildcards.items())):
                sys.exit(f"Error: no rule makes this path. The key is that of {step.folder}.")
            makers = {maker.key: maker for maker in map(self.plan.maker, step.needs())}.values()
            if others := {maker.rule for maker in makers} - set(rules):
                raise ImaganationError(f"the rule {step.rule} also reads from {min(others)}.")
            count = self._requests[step.key].shards
            shards = [self._shard(step.rule, step.key, f"{at}of{count}") for at in range(count)]
            # The plan is newer than a finished step's outputs, so asking for one remakes it.
            return [*self._files(makers), *shards, *[str(self._file)] * (step.key in self._invalid)]

        return files

    def shard_inputs(self, wildcards: Any) -> list[Any]:
        paths = self.plan.steps[wildcards.key].needs()
        return self._files({maker.key: maker for maker in map(self.plan.maker, paths)}.values())

    def shard_output(self, rule: str) -> Any:
        return touch(self._shard(rule, "{key}", "{shard}"))

    def _shard(self, rule: str, key: str, shard: str) -> str:
        return f"{self._file.parent}/shards/{rule}/{key}/{shard}"

    def runtime(self, wildcards: Any, attempt: int) -> int:
        """Minutes, from the number of images. Each failed try doubles them."""
        asked = self._requests[wildcards.key]
        minutes = asked.shard_minutes if wildcards.get("shard") else asked.minutes
        return min(minutes * 2 ** max(attempt - 1, 0), self._limit)

    def group(self, name: str) -> Callable[[Any], str | None]:
        """Short jobs are sent together, in as many groups as the site's limit calls for."""

        def of(wildcards: Any) -> str | None:
            level = self._requests[wildcards.key].level
            return None if level is None else f"{name}-{level}"

        return of

    def own(self, name: str) -> Callable[[Any], int]:
        """What the config says that the user's own generator needs."""

        def of(wildcards: Any) -> int:
            settings = self.plan.steps[wildcards.key].settings
            [own] = (one for key, one in settings.items() if key.startswith("gans."))
            return int(own["resources"][name])

        return of

    def outputs(self, rule: str) -> list[Any]:
        """Snakemake deletes a job's outputs before it runs, so it is not told of a crawl's."""
        declared = DECLARED[rule]
        keys = "|".join(key for key, step in self.plan.steps.items() if step.rule == rule)
        folder = f"{declared.place}/{{key,{keys or 'none'}}}"
        names = [] if Trait.IRREPLACEABLE & declared.traits else [*declared.outputs, RECORD]
        return [*(f"{RESULTS}/{folder}/{n}" for n in names), touch(f"{self._file.parent}/{folder}")]

    def log(self, rule: str) -> str:
        return f"logs/{DECLARED[rule].place}/{{key}}.log"

    def results_of(self, *rules: str) -> list[Any]:
        """All that the plan's steps make under the rules named, or under all."""
        return self._files(s for s in self.plan.steps.values() if not rules or s.rule in rules)

    def _files(self, steps: Iterable[Step]) -> list[Any]:
        files = []
        for step in steps:
            names = [] if has(step, Trait.IRREPLACEABLE) else [*DECLARED[step.rule].outputs, RECORD]
            files += [*(ancient(step / name) for name in names), self._stamp(step)]
        return files

    def _stamp(self, step: Step) -> str:
        return f"{self._file.parent}/{step.place}/{step.key}"

    def command(self, rule: str) -> str:
        """Each rule runs the step of its name in `steps/`, or one of that step's shards."""
        shard = " {wildcards.shard}" * (rule not in DECLARED)
        return f"{self.script('step.py')} {rule} {{wildcards.key}}{shard} 2>&1 | tee -a {{log}}"

    def script(self, name: str) -> str:
        return f"{self._python} {shlex.quote(str(WORKFLOW / 'scripts' / name))}"

    def outdated(self) -> list[str]:
        """A file newer than the stable names, unless they all hold this plan's results."""
        return [] if not self._invalid and is_published(self.plan) else [str(self._file)]


def keep_to_allocation(workflow: Any) -> None:
    """A cluster job lays its group out again, and is not told the limits that sized its request."""
    if not workflow.is_main_process and (cores := os.environ.get("SLURM_CPUS_PER_TASK")):
        workflow.register_resource("_cores", int(cores))


def _disk_is_full() -> bool:
    return shutil.disk_usage(".").free < MIN_FREE_BYTES


def _conda_python() -> str:
    """A conda environment's Python, shown this package and nothing else that lies beside it."""
    link = STATE / "lib" / PACKAGE.name
    if link.resolve() != PACKAGE.resolve():
        link.parent.mkdir(parents=True, exist_ok=True)
        link.unlink(missing_ok=True)
        link.symlink_to(PACKAGE)
    return f"PYTHONPATH={link.parent} python"
