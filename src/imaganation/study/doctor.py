"""Can this machine run this study, and how long will it take? Each failure comes with its cure."""

import resource
import shutil
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from imaganation.config.root import Config
from imaganation.engine.declare import DECLARED, Trait, has
from imaganation.engine.job import Job
from imaganation.engine.layout import STATE
from imaganation.engine.plan import Plan
from imaganation.engine.status import to_make
from imaganation.errors import ImaganationError, gpu_is_full
from imaganation.locking import LEASE_SECONDS, has_flock

OK, NOTE, FAILED = "ok", "note", "FAILED"
NO_GPU = "None, so jobs use the CPU."
# Bytes for each image of a step whose place begins so. Crops are counted at 64 pixels.
BYTES = {"crawls/": 60_000, "images/": 10_000, "labels/features/": 3_500}
WEIGHTS_AT_WIDTH_64 = {"progan": 370e6, "adagan": 200e6}
USUAL_WEIGHTS, BACKBONE = 80e6, 820e6


class Check(NamedTuple):
    state: str
    topic: str
    text: str


def check_study(config: Config, plan: Plan) -> Iterator[Check]:
    pending = [plan.steps[key] for key in to_make(plan)]
    try:
        for step in pending:
            if check := DECLARED[step.rule].check:
                check(Job(step, Path(step.folder)))
        yield Check(OK, "study", f"{len(pending)} of {len(plan.steps)} jobs are still to run.")
    except ImaganationError as error:
        yield Check(FAILED, "study", str(error))
    if (
        any(s.rule == "crawl" and _is_live(s.settings) for s in pending)
        and not config.crawl.contact
    ):
        yield Check(FAILED, "crawl", "A live crawl needs `crawl.contact` in config.yaml.")
    yield from _backbone(config, [step.rule for step in pending])

    training = sum(plan.costs[s.key].seconds for s in pending if has(s, Trait.MODEL))
    rest = sum(plan.costs[s.key].seconds + 5 for s in pending) - training
    own = " Your own commands are not counted." * any(s.rule == "train_own" for s in pending)
    yield Check(
        OK,
        "time",
        f"About {_hours(training)} of training and {_hours(rest)} of other work, on one slow core. "
        f"More cores share it, and a GPU takes most of it away.{own}",
    )
    needed, free = sum(_bytes(config, plan, s.key) for s in pending), shutil.disk_usage(".").free
    text = f"The results need about {needed / 1e9:.1f} GB, and {free / 1e9:.1f} GB is free."
    cure = " Free some with `imaganation clean --delete`, or move the study."
    yield Check(OK, "disk", text) if needed < free else Check(FAILED, "disk", text + cure)
    if not has_flock(STATE):
        wait = f"{LEASE_SECONDS:.0f} seconds"
        yield Check(NOTE, "locks", f"No flock here, so a killed job's retry waits {wait}.")


def _is_live(settings: dict) -> bool:
    site = next(one for name, one in settings.items() if name.startswith("sites."))
    return not site["url"].startswith(("demo:", "http://127.0.0.1", "http://localhost"))


def _backbone(config: Config, rules: list[str]) -> Iterator[Check]:
    model = config.labeller.features
    if "fetch_backbone" not in rules:
        yield Check(OK, "model weights", "All that jobs need is here, so they need no network.")
        return
    from huggingface_hub import hf_hub_download

    try:
        hf_hub_download(model.backbone, "config.json", revision=model.commit, etag_timeout=5)
    # The hub's errors share no base class.
    except Exception:
        cure = "Copy the model here, and name its folder in `labeller.features.folder`."
        yield Check(FAILED, "model weights", f"{model.backbone} cannot be fetched. {cure}")
    else:
        text = f"This machine will fetch {model.backbone}, so that jobs need no network."
        yield Check(OK, "model weights", text)


def _bytes(config: Config, plan: Plan, key: str) -> float:
    step = plan.steps[key]
    if has(step, Trait.MODEL):
        own = next(one for one in step.settings.values() if isinstance(one, dict))
        return (
            WEIGHTS_AT_WIDTH_64.get(own.get("model", ""), USUAL_WEIGHTS) * (own["width"] / 64) ** 2
        )
    each = next((size for start, size in BYTES.items() if step.place.startswith(start)), 100)
    side = (config.faces.size / 64) ** 2 if step.place.startswith("images/") else 1
    return BACKBONE if step.rule == "fetch_backbone" else each * side * plan.costs[key].images


def _hours(seconds: float) -> str:
    return f"{seconds / 3600:,.1f} hours" if seconds > 5400 else f"{seconds / 60:.0f} minutes"


def check_machine() -> Iterator[Check]:
    """What a job finds where it runs."""
    import torch

    from imaganation.gans.machine import choose_device
    from imaganation.report.figures import DRAWING_BYTES

    try:
        gpu = choose_device().type == "cuda"
    except ImaganationError as error:
        yield Check(FAILED, "GPU", str(error))
    except RuntimeError as error:
        if not gpu_is_full(error):
            raise
        yield Check(NOTE, "GPU", "It is full at present. `nvidia-smi` shows what is using it.")
    else:
        found = f"{torch.cuda.get_device_name()} works." if gpu else NO_GPU
        yield Check(OK if gpu else NOTE, "GPU", found)
    if 0 < resource.getrlimit(resource.RLIMIT_AS)[1] < DRAWING_BYTES:
        yield Check(
            NOTE,
            "ulimit -v",
            f"It is under {DRAWING_BYTES >> 30} GB, so the report's charts are left undrawn. "
            "Ask for it to be raised, or run `imaganation run -R report_page` on another machine.",
        )
