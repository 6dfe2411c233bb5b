"""The rating study, and people's labels."""

from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

from imaganation.config.base import only, without
from imaganation.config.people import PeopleSettings
from imaganation.engine.declare import Given, Trait, step
from imaganation.engine.job import Job
from imaganation.engine.layout import MANIFEST, RESULTS, VOTES
from imaganation.engine.plan import Plan
from imaganation.engine.planner import Planner
from imaganation.errors import InputError
from imaganation.labels.people.folder import is_made_by, vote_files
from imaganation.steps.sets import arms, named, pixels_of, stored_sets, with_names


def _as_shown(study: Planner, part: str) -> dict[str, Any]:
    questions = {n: only(q, "text", "answers", "unsure") for n, q in study.config.questions.items()}
    return {"questions": questions, "people": only(study.config.people, part)}


@step(
    "labels/design",
    "design.json",
    "images.parquet",
    published={"rating/design.json": "design.json", "rating/images.parquet": "images.parquet"},
)
def design(study: Planner) -> Given:
    return Given(
        settings=_as_shown(study, "design"), arms=pixels_of(arms(study, "real", "generated"))
    )


@design.job
def _design(job: Job) -> None:
    from imaganation.labels.people.batching import design_study

    design_study(job.arms(), job.questions(), job.setting("people", PeopleSettings), job.out)


def makers_of(rating: Path) -> list[str]:
    """The keys under which this study holds the design that was published in `rating`."""
    published = rating / "design.json"
    made = (RESULTS / design.place).glob("*/design.json") if published.exists() else ()
    return [file.parent.name for file in made if file.read_bytes() == published.read_bytes()]


@step("labels/simulated", "simulated.csv", traits=Trait.SIMULATED)
def simulate_raters(study: Planner) -> Given:
    return Given(settings=_as_shown(study, "simulate"), design=design(study).folder)


@simulate_raters.job
def _simulate_raters(job: Job) -> None:
    from imaganation.demo.raters import simulate

    settings = job.setting("people", PeopleSettings)
    simulate(job.path("design"), job.questions(), settings, job.out / "simulated.csv")


@step("labels/people", "votes.parquet", "labels.parquet", traits=Trait.MERGES_VOTES)
def collect_votes(study: Planner) -> Given:
    people, questions = study.config.people, study.config.questions
    # The key has the design already, so handing it out must not move it.
    files = [file for file in vote_files(VOTES) if not is_made_by(file, design(study).key)]
    return with_names(
        study,
        {
            "questions": {
                name: without(q, "column", "label_column", "label_map", "fit_on", "prompts")
                for name, q in questions.items()
            },
            "people": only(people, "merge"),
        },
        supplied={"votes": files},
        design=design(study).folder,
        simulated=people.simulate and [simulate_raters(study) / "simulated.csv"],
    )


@collect_votes.job
def _collect_votes(job: Job) -> None:
    from imaganation.labels.people.collect import collect_votes

    # A forced run may have made another design under this key, so the archived one is still read.
    own = [file for file in vote_files(VOTES) if is_made_by(file, job.path("design").name)]
    files, settings = sorted([*job.supplied("votes"), *own]), job.setting("people", PeopleSettings)
    ties = collect_votes(
        files,
        job.paths("simulated"),
        job.path("design"),
        job.questions(),
        settings,
        job.out,
        named(job),
        stored_sets(),
        job.frozen("votes"),
    )
    ties.save(VOTES, job.path("design").name)


def tie_to_last_run(files: Sequence[Path]) -> Iterator[str]:
    """Tie the names in these new vote files to the pictures of the last run, or say why not."""
    from imaganation.labels.people.collect import resolver_for
    from imaganation.labels.people.design import read_design
    from imaganation.labels.people.formats import read_ballots

    steps = Plan.read(MANIFEST).steps.values() if MANIFEST.exists() else []
    for job in (Job(one, Path(one.folder)) for one in steps if one.rule == collect_votes.rule):
        if not all(arm.images.exists() for arm in job.arms()):
            return
        questions, design = job.questions(), job.path("design")
        resolver = resolver_for(vote_files(VOTES), read_design(design), questions, named(job))
        for file in files:
            try:
                for ballots in read_ballots([file], questions):
                    resolver.resolve(ballots)
            except InputError as error:
                yield str(error)
        resolver.ties.save(VOTES, design.name)
