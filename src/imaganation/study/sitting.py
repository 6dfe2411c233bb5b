"""Set up a sitting from a study's last run, and remake its findings when the rating ends."""

import subprocess
import sys
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path

import numpy as np

from imaganation.config.root import Config
from imaganation.engine.declare import Trait, has
from imaganation.engine.layout import RESULTS
from imaganation.engine.status import to_make
from imaganation.engine.stored import read_manifest
from imaganation.errors import InputError, nearest
from imaganation.files import digest
from imaganation.imageset import read_images, read_info
from imaganation.labels.people import design
from imaganation.labels.people.folder import OWNER
from imaganation.labels.people.following import sources
from imaganation.labels.people.page.admission import kept_secret
from imaganation.labels.people.page.desk import Desk, Queue
from imaganation.labels.people.page.sitting import SECONDS, Remade
from imaganation.labels.people.sittings import Sitting
from imaganation.report.terminal import MOST_LINES, published_lines
from imaganation.stats.observations import GENERATED, REAL, UNLABELLED, UNSURE
from imaganation.stats.rating_plan import RatingPlan
from imaganation.steps import make_plan
from imaganation.study.published import Published
from imaganation.votes import CANT_TELL, PEOPLE

# The margin where the config states none, the most labels for a question, and a picture's side.
MARGIN, MOST_LABELS, SIDE = 0.05, 5000, 256


def open_desk(config: Config, votes: Path, names: Sequence[str], margin: float | None) -> Desk:
    names = names or config.people.design.questions or list(config.questions)
    for name in (name for name in names if name not in config.questions):
        guess = nearest(name, config.questions) or next(iter(config.questions))
        raise InputError(f"There is no question '{name}'. Did you mean '{guess}'?")
    _require_pictures(config, published := Published.read(), names)
    arms = [arm for arm in published.arms if arm.role in (REAL, GENERATED)]
    margin, secret = margin or config.stats.margin or MARGIN, kept_secret(votes, OWNER)
    drawn = any(read_info(arm.images).get("drawn") for arm in arms)
    queues = [_queue(published, config, name, margin, secret, drawn) for name in names]
    shown = {image for queue in queues for image in queue.order}
    entries = (entry for arm in arms for entry in read_images(arm.images))
    pictures = {str(entry.sha256): entry.data for entry in entries if entry.sha256 in shown}
    cut_from = {image: file for arm in arms for image, file in sources(arm.images).items()}
    return Desk(queues, pictures, cut_from, votes)


def _require_pictures(config: Config, published: Published, names: Sequence[str]) -> None:
    """Labels must be of the pictures that the next run will compare."""
    if not (published.members["role"] == GENERATED).any():
        raise InputError("The study has no samples to rate.")
    plan = make_plan(config)
    slow = Trait.MODEL | Trait.NETWORK | Trait.SHARDED
    pending = [step for step in map(plan.steps.__getitem__, to_make(plan)) if has(step, slow)]
    pictured = {step.folder for step in plan.steps.values()}
    changed = [arm for arm in published.arms if str(arm.images.parent) not in pictured]
    asked = {name: question.answers for name, question in published.questions.items()}
    if pending or changed or any(asked.get(n) != config.questions[n].answers for n in names):
        raise InputError(
            "The pictures or the questions have changed since the last run. Give `imaganation "
            "run` the same folder first, or serve the last design with --panel."
        )


def _queue(
    published: Published, config: Config, name: str, margin: float, secret: str, drawn: bool
) -> Queue:
    seen, question = published.seen(name), config.questions[name]
    images, codes = seen.column("image"), {a: at for at, a in enumerate(question.answers)}
    earlier = {}
    # The last run may have taken in answers to another wording.
    if "rating_drawn" in seen.pictures and _is_worded_alike(published, config, name):
        words, said = [*question.answers, CANT_TELL], seen.labellings[PEOPLE].codes
        earlier = {
            images[at]: words[said[at]] for at in np.flatnonzero(seen.column("rating_drawn"))
        }
    luck = [-1 if one in earlier else int(digest(secret, one)[:12], 16) for one in images]
    plan = RatingPlan.of(seen, np.array(luck, float))

    def needed(given: Mapping[str, str]) -> tuple[int, float]:
        said = {image: codes.get(question.band(word), UNSURE) for image, word in given.items()}
        answers = [said.get(image, UNLABELLED) for image in images]
        return plan.needed(np.array(answers, np.int8), margin, config.stats.alpha)

    rows = plan.sequence[np.argsort(images[plan.sequence])]
    listed = {"sets": [], "images": list(images[rows]), "wording": question.wording(name)}
    batch = design.Batch(question=name, purpose="study", raters=1, gold={}, **listed)
    sitting = Sitting(
        format=design.VERSION,
        drawn=drawn,
        size=SIDE,
        questions={name: question},
        cards={},
        batches=[batch],
        strata=plan.strata[rows].tolist(),
    )
    return Queue(sitting, list(images[plan.sequence[:MOST_LABELS]]), earlier, needed, margin)


def _is_worded_alike(published: Published, config: Config, name: str) -> bool:
    then = design.read_design(Path(published.plan.published["rating/design.json"])).questions
    return name not in then or config.questions[name].accepts_votes_for(name, then[name])


def offer(desk: Desk) -> Iterator[str]:
    """What the rater is told beforehand."""
    for queue, answers in desk.answers():
        done, width = len(answers), f"about ±{100 * queue.width:.1f} points"
        if (left := queue.goal - done) <= 0:
            yield f"{queue.name}: the {done:,} labels so far give an interval of {width}."
        else:
            so_far = f" more, beside the {done:,} that are rated," * bool(done)
            yield (
                f"{queue.name}: rating {left:,} pictures{so_far} takes about "
                f"{max(round(left * SECONDS / 60), 1)} min, and should give an interval of {width}."
            )
        if queue.width > queue.margin:
            yield f"The sets have too few pictures for a margin of ±{100 * queue.margin:g} points."


def remake(folder: Path, config: Config, configfiles: Sequence[Path]) -> Remade:
    """Run the study or audit in `folder`, and print its findings."""
    command = [sys.executable, "-m", "imaganation", "run", str(folder)]
    command += ["--configfile", *map(str, configfiles)] * bool(configfiles)
    done = subprocess.run(command, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True)
    if done.returncode:
        print(done.stdout, flush=True)
        return Remade(done.stdout.splitlines()[-3:], None)
    lines = published_lines(read_manifest()[0].published, config.drawn, MOST_LINES)
    report = folder / ("" if folder.resolve() != Path.cwd() else RESULTS) / "report.html"
    print(*lines, f"The report is {report}. Ctrl-C stops the page.", sep="\n", flush=True)
    return Remade(lines, report)
