"""Design a rater study: draw images from each set, and cut them into batches with gold checks."""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from itertools import chain
from math import ceil
from pathlib import Path

from imaganation.config.people import DesignSettings, PeopleSettings
from imaganation.config.questions import Question
from imaganation.errors import InputError, nearest
from imaganation.files import write_json
from imaganation.imageset import Arm, Entry, choose, read_images, read_index, read_info, write_set
from imaganation.labels.people.design import DESIGN, PICTURES, VERSION, Batch, Design, choices
from imaganation.labels.people.following import sources
from imaganation.labels.people.pictures import gold_card
from imaganation.labels.records import unknown_answer

MAX_SIZE = 512
# Pixel hashes by the name of their set.
Drawn = dict[str, list[str]]


def design_study(
    arms: Sequence[Arm], questions: Mapping[str, Question], settings: PeopleSettings, out: Path
) -> None:
    """Write `design.json` and `images.parquet` for the real and generated arms."""
    wanted = settings.design
    arms = sorted((arm for arm in arms if arm.role in ("real", "generated")), key=_set_name)
    _check_names("questions", wanted.questions, list(questions))
    _check_names("gold", list(wanted.gold), list(questions))
    _check_names("generators", wanted.generators, [arm.generator for arm in arms])
    asked = {name: questions[name] for name in wanted.questions or questions}
    study, calibration = _draw(arms, wanted)
    cards: dict[str, Entry] = {}
    batches = []
    for name, question in asked.items():
        easy = _easy_images(arms, name, question, wanted)
        for batch in _batches(name, study, calibration, wanted):
            batch.wording = question.wording(name)
            batch.gold = _gold(batch, question, easy, wanted.gold_checks, cards)
            batches.append(batch)
    design = Design(
        format=VERSION,
        drawn=any(read_info(arm.images).get("drawn") for arm in arms),
        size=1,
        questions=asked,
        cards={image: card.meta["words"] for image, card in sorted(cards.items())},
        # Two seeds of a collapsed generator can give the same batch.
        batches=list({batch.id: batch for batch in batches}.values()),
    )
    shown = design.images
    faces = {e.sha256: e for arm in arms for e in read_images(arm.images) if e.sha256 in shown}
    cut_from = {image: file for arm in arms for image, file in sources(arm.images).items()}
    design.size = min(MAX_SIZE, max((max(e.image().size) for e in faces.values()), default=1))
    with write_set(out / PICTURES, info={"drawn": design.drawn}) as pictures:
        for image in sorted(shown):
            entry = cards.get(image) or faces[image]
            pictures.add(Entry(image, entry.data, image, cut_from.get(image)))
    write_json(out / DESIGN, design.model_dump())


def _set_name(arm: Arm) -> str:
    return arm.generator if arm.seed is None else f"{arm.generator}/{arm.seed}"


def _check_names(key: str, names: Sequence[str] | None, known: Sequence[str]) -> None:
    for name in names or []:
        if name not in known:
            hint = f" Did you mean '{nearest(name, known)}'?" if known else ""
            raise InputError(f"people.design.{key}: the study has no '{name}'.{hint}")


def _draw(arms: Sequence[Arm], settings: DesignSettings) -> tuple[Drawn, Drawn]:
    """The images of the main study and of the calibration batch.

    Both come from the head of one random order that looks at no pixel or label, so the rated
    images are a simple random sample of their set.
    """
    study: Drawn = defaultdict(list)
    calibration: Drawn = defaultdict(list)
    for arm in arms:
        counts = settings.real_images, settings.calibration.real_images
        if arm.role == "generated":
            studied = settings.generators is None or arm.generator in settings.generators
            counts = settings.images_per_seed * studied, settings.calibration.images_per_seed
        pixels = read_index(arm.images).set_index("id")["sha256"].to_dict()
        drawn = [pixels[id] for id in choose(pixels, sum(counts), ["people", settings.seed])]
        study[_set_name(arm)] += drawn[: counts[0]]
        calibration[_set_name(arm)] += drawn[counts[0] :]
    studied_images = set(chain(*study.values()))
    return study, {
        name: [image for image in images if image not in studied_images]
        for name, images in calibration.items()
    }


def _batches(
    question: str, study: Drawn, calibration: Drawn, settings: DesignSettings
) -> Iterator[Batch]:
    groups = [study] if settings.mix else [{name: images} for name, images in study.items()]
    for group in [*groups, calibration]:
        set_of = {image: name for name, images in group.items() for image in images}
        count = ceil(len(set_of) / settings.batch_size)
        pool = list(set_of)
        for first in range(count):
            # Dealt like cards, so every batch has its share of every set.
            images = sorted(pool[first::count])
            sets = sorted({set_of[image] for image in images})
            raters = max(settings.real_raters if s == "real" else settings.raters for s in sets)
            yield Batch(
                question=question,
                purpose="calibration" if group is calibration else "study",
                sets=sets,
                raters=settings.calibration.raters if group is calibration else raters,
                images=images,
                gold={},
            )


def _easy_images(
    arms: Sequence[Arm], name: str, question: Question, settings: DesignSettings
) -> dict[str, str]:
    """The user's gold images for one question, as pixel hash and answer."""
    real = [read_index(arm.images) for arm in arms if arm.role == "real"]
    pixels = {id: image for index in real for id, image in index[["id", "sha256"]].to_numpy()}
    easy = {}
    for id, word in settings.gold.get(name, {}).items():
        where = f"people.design.gold.{name}.{id}"
        if id not in pixels:
            raise InputError(f"{where}: the real set has no image with this id.")
        if (answer := question.answer_for(word)) is None:
            raise unknown_answer(where, word, name, question)
        easy[pixels[id]] = answer
    return easy


def _gold(
    batch: Batch, question: Question, easy: Mapping[str, str], count: int, cards: dict[str, Entry]
) -> dict[str, str]:
    """The batch's gold checks. Any card that they need is added to `cards`.

    Their answers take turns, so that always pressing one key cannot pass two of them.
    """
    turns = choose(question.choices, None, batch.id)
    left = choose(easy, None, batch.id)
    gold: dict[str, str] = {}
    while left and len(gold) < count:
        image = min(left, key=lambda image: list(gold.values()).count(easy[image]))
        left.remove(image)
        gold[image] = easy[image]
    while len(gold) < count:
        answer = min(turns, key=list(gold.values()).count)
        number = list(choices(question)).index(answer) + 1
        serial = f"{batch.id} {len(gold)}"
        picture, words = gold_card(batch.question, number, question.choices[answer], serial)
        card = Entry.of("", picture, words=words)
        assert card.sha256 is not None
        cards[card.sha256], gold[card.sha256] = card, answer
    return gold
