"""Which GPUs each rule asks for. The run and `doctor` both work it out here."""

import re
from collections.abc import Callable, Mapping
from functools import partial
from typing import Any

# The resources that say where a job finds its GPUs.
PLACEMENT = ["gpu", "gpu_model", "gres", "slurm_partition", "slurm_account", "qos", "constraint"]
# In a list of generic resources: `gpu`, `gpu:2`, `gpu:a100-80gb` or `gpu:a100-80gb:2`.
GPUS_IN_GRES = re.compile(r"(?<![^,])gpu(?::(?P<model>[^:,]+))??(?::(?P<count>\d+))?(?![^,])")


def like_training(
    train: Mapping[str, Any], stated: Mapping[str, Any], needed: int | None = None
) -> dict[str, Any]:
    """A rule's resources, given what the profile states for `train` and for the rule itself.

    `needed` is the number of GPUs in the config of the user's own generator. It takes the place
    of the number that `train` has, unless `train` has none, as on a cluster without GPUs.
    """
    asked = {name: train[name] for name in PLACEMENT if name in train} | dict(stated)
    for_training = _count(train, 1)
    count = _count(stated, for_training if needed is None or not for_training else needed)
    if for_training and not count:
        return {**stated, "gpu": 0}
    if found := GPUS_IN_GRES.search(asked.get("gres", "")):
        gpus = _joined("gpu", found["model"] or asked.get("gpu_model"), str(count))
        # SLURM refuses most jobs that ask for GPUs with both --gres and --gpus.
        return asked | {"gres": GPUS_IN_GRES.sub(gpus, asked["gres"]), "gpu": 0}
    return asked | {"gpu": count}


def _count(asked: Mapping[str, Any], otherwise: int) -> int:
    found = GPUS_IN_GRES.search(asked.get("gres", ""))
    return int(found["count"] or 1) if found else asked.get("gpu", otherwise)


def _joined(*parts: object) -> str:
    return ":".join(str(part) for part in parts if part)


def gpu_options(resources: Any) -> list[str]:
    """The options of `sbatch`. SLURM itself judges the names, since each site makes up its own."""
    gres, model = resources.get("gres"), resources.get("gpu_model")
    count = resources.get("gpu", 1 if model else 0)
    return [f"--gres={gres}"] * bool(gres) + [f"--gpus={_joined(model, count)}"] * bool(count)


def send_as_training(workflow: Any, *rules: str) -> None:
    """These rules go to the GPUs that the profile names for `train`, unless it names others."""
    profile = workflow.resource_settings.overwrite_resources
    before = {rule: dict(workflow.get_rule(rule).resources.items()) for rule in ("train", *rules)}

    def stated(rule: str) -> list[str]:
        return [name for name in PLACEMENT if name in profile.get(rule, {})]

    # A profile's value may be an expression, which Snakemake evaluates for each job.
    def resource(rule: str, name: str, wildcards: Any, **job: Any) -> Any:
        def value(rule: str, name: str) -> Any:
            found = before[rule].get(name)
            return found and found.evaluate(wildcards, **job).value

        train, own = ({n: value(one, n) for n in stated(one)} for one in ("train", rule))
        needed = value(rule, "gpu") if rule == "train_own" else None
        return like_training(train, own, needed).get(name, value(rule, name))

    for rule in before:
        if names := {*stated("train"), *stated(rule)}:
            for name in names | {"gpu"}:
                workflow.get_rule(rule).resources[name] = partial(resource, rule, name)


def gpu_if_local(workflow: Any) -> Callable[[Any], int | None]:
    """For a short job, which uses a GPU of this machine but does not queue for one of a cluster."""
    return lambda wildcards: 1 if workflow.is_main_process and workflow.local_exec else None
