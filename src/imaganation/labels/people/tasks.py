"""Export a design's batches as tasks for Label Studio, or for Turkle and MTurk-style sites.

Tasks point to their pictures and do not embed them. Results files repeat their tasks, and so
would otherwise bring faces into `votes/` that `imaganation forget` cannot remove.
"""

import re
from collections import defaultdict
from collections.abc import Callable, Collection, Sequence
from pathlib import Path

import pandas as pd
from jinja2 import Environment, PackageLoader
from markupsafe import Markup, escape

from imaganation.config.questions import Question
from imaganation.errors import InputError
from imaganation.files import owner_only, write_bytes, write_json, write_text
from imaganation.gitignore import keep_from_git
from imaganation.labels.people.archive import archive_design, read_forgotten
from imaganation.labels.people.design import Batch, choices, read_pictures, swatches
from imaganation.labels.people.pictures import CARD_SIZE, blinded_png
from imaganation.tables import write_csv

LOCAL_FILES = "/data/local-files/?d=images/"
ADDRESS = re.compile(r"(https?://|s3://|gs://|/)[\w.~:/?=&%+@\[\]-]*")
# A batch, with the addresses of its pictures in shuffled order.
Task = tuple[Batch, list[str]]
# Turkle would fill in a `${name}` that the study's own words happen to hold.
TEMPLATES = Environment(
    loader=PackageLoader(__package__),
    autoescape=True,
    keep_trailing_newline=True,
    finalize=lambda text: Markup(str(escape(text)).replace("$", "&#36;")),
)


@owner_only()
def export_tasks(
    platform: str,
    rating: Path,
    votes: Path,
    out: Path,
    image_url: str,
    made_by: Collection[str] = (),
) -> dict[Path, int]:
    """Write `images/` and the task files, and return how many raters each of those needs."""
    if not ADDRESS.fullmatch(image_url):
        raise InputError(
            f"'{image_url}' is not the address of a folder, such as https://…/images/."
        )
    if out.resolve().is_relative_to(votes.resolve()):
        raise InputError(f"{out}: {votes} is for results. Export to another folder.")
    if out.exists() and any(out.iterdir()):
        raise InputError(f"{out} is not empty. Export to a new folder.")
    keep_from_git()
    design, forgotten = archive_design(rating, votes, made_by), read_forgotten(votes)
    # In the order of their hashes, so that not even file times follow the sets.
    for entry in read_pictures(rating):
        if entry.id not in forgotten:
            size = CARD_SIZE if entry.id in design.cards else design.size
            write_bytes(out / "images" / f"{entry.id}.png", blinded_png(entry.image(), size))
    prefix = image_url if image_url.endswith(("/", "=")) else f"{image_url}/"
    tasks: dict[str, list[Task]] = defaultdict(list)
    for batch in sorted(design.batches, key=lambda batch: batch.id):
        shown = batch.order(batch.id, without=forgotten)
        if shown:
            tasks[batch.question].append((batch, [f"{prefix}{image}.png" for image in shown]))
    needed: dict[Path, int] = {}
    for name in tasks:
        needed |= PLATFORMS[platform](name, design.questions[name], tasks[name], out)
    return needed


def _label_studio(
    name: str, question: Question, tasks: Sequence[Task], out: Path
) -> dict[Path, int]:
    config = TEMPLATES.get_template("label-studio.xml").render(
        choices=choices(question), swatches=swatches(question)
    )
    write_text(out / f"{name}.xml", config)
    needed = {}
    for number, (batch, addresses) in enumerate(tasks, 1):
        data = {"question": name, "prompt": question.as_asked(name), "wording": batch.wording}
        file = out / f"{name}-{number}.json"
        write_json(file, [{"data": {"image": address, **data}} for address in addresses])
        needed[file] = batch.raters
    return needed


def _turkle(name: str, question: Question, tasks: Sequence[Task], out: Path) -> dict[Path, int]:
    slots = [f"image{slot + 1}" for slot in range(max(len(task[1]) for task in tasks))]
    page = TEMPLATES.get_template("turkle.html").render(
        question=question.as_asked(name), choices=choices(question), swatches=swatches(question)
    )
    write_text(
        out / f"{name}.html", page.replace("${images}", "|".join(f"${{{s}}}" for s in slots))
    )
    needed = {}
    # The number of assignments is set once for each uploaded file.
    for raters in sorted({batch.raters for batch, _ in tasks}):
        rows = [
            dict(zip(slots, addresses, strict=False), question=name, wording=batch.wording)
            for batch, addresses in tasks
            if batch.raters == raters
        ]
        file = out / f"{name}-{raters}-raters.csv"
        write_csv(file, pd.DataFrame(rows, columns=["question", "wording", *slots]))
        needed[file] = raters
    return needed


PLATFORMS: dict[str, Callable[[str, Question, Sequence[Task], Path], dict[Path, int]]] = {
    "label-studio": _label_studio,
    "turkle": _turkle,
}
