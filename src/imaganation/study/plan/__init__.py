"""From a config to the steps of its study. Each module adds one stage's steps."""

from pathlib import Path

from imaganation.files import digest
from imaganation.study.config.root import Config
from imaganation.study.layout import STATE
from imaganation.study.plan.analysis import add_comparison, add_report
from imaganation.study.plan.experiments import add_experiments
from imaganation.study.plan.generators import add_generators
from imaganation.study.plan.images import add_real_set
from imaganation.study.plan.labels import add_labels
from imaganation.study.plan.planner import Planner
from imaganation.study.plan.tone import add_lenses, add_tone
from imaganation.study.plan.translation import add_translation
from imaganation.study.steps import Plan


def make_plan(config: Config) -> Plan:
    planner = Planner(config)
    real = add_real_set(planner)
    generators = add_generators(planner, real)
    tone_votes, tones = add_tone(planner, generators.arms)
    labels = add_labels(planner, real, generators.arms, tone_votes)
    comparison = add_comparison(planner, real, generators.arms, labels)
    sections = {
        "tone": tones,
        "translation": add_translation(planner, real, generators.arms, labels),
        "lens": add_lenses(planner, real, generators.arms, labels),
        "experiments": add_experiments(planner, real, generators),
    }
    add_report(planner, real, generators, labels, comparison, sections)
    planner.hashes.save()
    return planner.plan


def freeze(plan: Plan) -> Path:
    """Write the plan where its jobs find it, under a name that no other plan has."""
    settings = [[step.settings, step.supplied, step.code] for step in plan.steps.values()]
    path = STATE / "plans" / f"{digest(plan.key, settings)[:16]}.json"
    plan.write(path)
    return path
