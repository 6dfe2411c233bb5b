# Does an image generator make its training data's skew worse? See docs/architecture.md.

from pathlib import Path

from snakemake.settings.types import DeploymentMethod
from snakemake.utils import min_version

from imaganation.study.gpus import gpu_if_local, send_as_training
from imaganation.study.workflow import Study, keep_to_allocation

min_version("9.27")

keep_to_allocation(workflow)
FILES = [*workflow.configfiles, *workflow.overwrite_configfiles]
# Reads config.yaml, with `--config` and `--configfile` laid over it, and validates it.
study = Study(
    [*map(Path, FILES), workflow.config_settings.config or {}],
    controller=workflow.is_main_process,
    dry_run=workflow.output_settings.dryrun,
    use_conda=DeploymentMethod.CONDA in workflow.deployment_settings.deployment_method,
    limit=workflow.global_resources.get("runtime").value,
)
# The rules that make the sets which a study compares.
SETS = ["gather", "sample", "external", "even_out", "draw_samples", "prompted"]


# These limit each cluster job, not the sum over all that run.
resource_scopes:
    runtime="local",
    seats="local",


wildcard_constraints:
    key="[0-9a-f]{12}",
    kind="samples|snapshots",
    site="[^/]+",
    name="[^/]+",
    seed=r"\d+",
    shard=r"\d+of\d+",


onstart:
    study.start(workflow.dag, on_slurm=not workflow.local_exec)


onsuccess:
    study.finish()


onerror:
    print(study.advice())


include: "rules/crawl.smk"
include: "rules/faces.smk"
include: "rules/gans.smk"
include: "rules/external.smk"
include: "rules/labels.smk"
include: "rules/people.smk"
include: "rules/tone.smk"
include: "rules/translation.smk"
include: "rules/stats.smk"
include: "rules/experiments.smk"
include: "rules/prompts.smk"
include: "rules/report.smk"


send_as_training(workflow, "sample_shard", "features_shard", "train_cyclegan", "train_own")


rule all:
    """Make every result that the config asks for, and the report, from the study's inputs."""
    default_target: True
    input:
        rules.publish.output,
        study.results_of(),
