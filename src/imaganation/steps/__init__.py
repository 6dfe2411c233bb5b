"""Every step of a study, in a file for each stage. `rules/` has the rule of each."""

from imaganation.engine.plan import Plan
from imaganation.engine.planner import make_plan

# Each module declares its steps as it is imported.
from imaganation.steps import (
    controls,
    experiments,
    faces,
    gans,
    labels,
    machine,
    people,
    prompts,
    report,
    scales,
    sets,
    stats,
    tone,
    translation,
)
