"""Where things lie. Paths in a study are relative to its folder, so that the folder can move."""

from pathlib import Path

RESULTS = Path("results")
MANIFEST = RESULTS / "manifest.json"
GALLERY = RESULTS / "gallery.private.html"
# Every step's place begins with one of these.
STAGE_FOLDERS = ["crawls", "images", "gans", "labels", "stats", "report"]
VOTES = Path("votes")
CACHE = Path("cache")
LOGS = [Path("logs"), Path(".snakemake")]
# Locks, frozen plans and remembered hashes: safe to delete while nothing runs.
STATE = Path(".imaganation")
# A folder for each run: its frozen plan, its jobs' stamps, and what they failed with.
RUNS = STATE / "runs"
# Exists while a `forget` is unfinished.
FORGETTING = Path("private", "forgetting.private.json")
# What a bundle's image ids are made with. DVC carries it, and git and bundles do not.
ALIAS_SECRET = CACHE / "bundle.secret"
# If it exists, a link to a folder of studies whose finished jobs this one may take over.
NEIGHBOURS = STATE / "neighbours"
# In an audit's folder, says which study and votes are its own.
POINTER = STATE / "audit.json"
RECORD = "provenance.json"
# Names the frozen plan that a job belongs to.
PLAN_VARIABLE = "IMAGANATION_PLAN"
# Set for a run that prints its progress, and leaves Snakemake's list of jobs to the log.
BRIEF = "IMAGANATION_BRIEF"

PACKAGE = Path(__file__).parent.parent
# A wheel carries the workflow inside the package; a checkout has it at the top.
WORKFLOW = PACKAGE / "workflow" if (PACKAGE / "workflow").is_dir() else PACKAGE.parent.parent
STEP_SCRIPT = WORKFLOW / "scripts" / "step.py"
