"""The comparison and the report."""

from collections.abc import Mapping
from typing import Any

from imaganation.study.plan.generators import Generators, PlannedArm, with_roles
from imaganation.study.plan.images import Real
from imaganation.study.plan.labels import Labels
from imaganation.study.plan.planner import Planner, only
from imaganation.study.steps import Step


def add_comparison(planner: Planner, real: Real, arms: list[PlannedArm], labels: Labels) -> Step:
    config = planner.config
    labelled = labels.merged / "labels.parquet"
    members = planner.add("members", "stats/members", arms=arms)
    quality = planner.add(
        "quality", "stats/quality", arms=with_roles(arms, "real", "generated"), labels=labelled
    )
    questions = {n: only(q, "answers", "column", "fit_on") for n, q in config.questions.items()}
    comparison = planner.add(
        "compare",
        "stats/comparison",
        settings={"questions": questions, "stats": config.stats},
        members=members.folder,
        labels=labelled,
        votes=labels.merged / "votes.parquet",
        quality=quality.folder,
        outcomes=real.gathered / "outcomes.parquet",
        groups=real.record / "groups.parquet",
    )
    planner.publish("comparison.csv", comparison / "comparison.csv")
    planner.publish("metrics.json", comparison / "metrics.json")
    return comparison


def add_report(
    planner: Planner,
    real: Real,
    generators: Generators,
    labels: Labels,
    comparison: Step,
    sections: Mapping[str, Any] | None = None,
) -> None:
    """`sections` holds, by name, the results that `scripts/report_page.py` adds a section for."""
    config = planner.config
    training = {
        name: {str(seed): step.folder for seed, step in seeds.items()}
        for name, seeds in generators.trained.items()
    }
    report = planner.add(
        "report_page",
        "report",
        settings={"config": config, "crawl.skip": sorted(config.crawl.skip) or None},
        analysis=comparison.folder,
        arms=generators.arms,
        sources={
            "crawls": [crawl / "summary.json" for crawl in real.crawls],
            "training": training,
            "probes": {name: step.folder for name, step in labels.probes.items()},
            "people": labels.people.folder,
        },
        sections={name: made for name, made in (sections or {}).items() if made},
    )
    for name in "report.html", "figures", "tables":
        planner.publish(name, report / name)
