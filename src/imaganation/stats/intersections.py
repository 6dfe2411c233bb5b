"""Who exactly is lost: a question's shares within each class of another, and in both at once."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import combinations, permutations, product

import numpy as np

from imaganation.stats.comparison import RATE, Compared, compare_cell, rows_by_seed
from imaganation.stats.effects import WITHHELD, Key, Reason
from imaganation.stats.observations import (
    FAILED,
    TRUSTED,
    UNLABELLED,
    UNSURE,
    Cell,
    Codes,
    Labelling,
    Observations,
)
from imaganation.stats.results import TableRow
from imaganation.stats.shift import Spread
from imaganation.stats.tabulate import class_rows
from imaganation.stats.verdicts import Outcome, conclude
from imaganation.votes import LEVELS


def within(best: Sequence[Outcome]) -> Iterator[TableRow]:
    """Such as the share of women among the darker-skinned, real and generated."""
    for asked, by in (pair for own in _by_generator(best) for pair in permutations(own, 2)):
        seen, sorter = asked.compared.seen, by.compared.measured.counted_by
        seen = replace(
            seen, labellings={k: replace(one, votes=None) for k, one in seen.labellings.items()}
        )
        parts = {
            name: asked.compared.cell.among(sorter.codes == code)
            for code, name in enumerate(by.compared.seen.answers)
        }
        least = by.compared.settings.min_count
        groups = {
            name: (seen, cell)
            for name, cell in parts.items()
            if len(cell.real) >= least and len(cell.samples)
        }
        for name, outcome in _concluded(groups, [asked], [by]):
            yield from ({**row, **_other(by.compared, name)} for row in class_rows(outcome))


def intersections(best: Sequence[Outcome]) -> Iterator[TableRow]:
    """Each pair of answers to two questions that enough real images have, as a share of all."""
    for pair in (pair for own in _by_generator(best) for pair in combinations(own, 2)):
        first, second = (one.compared for one in pair)
        cell, groups = replace(first.cell, controls=first.cell.real[:0]), {}
        for codes in product(range(len(first.seen.answers)), range(len(second.seen.answers))):
            seen = _joint(first, second, codes)
            counted = list(seen.labellings.values())[-1]
            if (counted.codes[cell.real] == 0).sum() >= first.settings.min_count:
                groups[codes] = seen, cell
        for codes, outcome in _concluded(groups, pair, pair):
            yield {**next(class_rows(outcome)), **_other(second, second.seen.answers[codes[1]])}


def over_prompts(best: Sequence[Outcome]) -> Iterator[TableRow]:
    """Each pair of answers as a share of all of a model's pictures.

    A reference gives each question's shares apart, so there is nothing to test these against.
    """
    models: dict[str, dict[str, list[Compared]]] = defaultdict(lambda: defaultdict(list))
    for one in (one.compared for one in best if one.compared.cell.stratum):
        models[one.cell.generator][one.seen.question].append(one)
    for name, questions in models.items():
        for cells, others in combinations(questions.values(), 2):
            first, second = cells[0], others[0]
            rows = {seed: np.concatenate(own) for seed, own in rows_by_seed(cells).items()}
            cell = Cell(name, rows, stratum="all prompts")
            for codes in product(range(len(first.seen.answers)), range(len(second.seen.answers))):
                for joint in compare_cell(_joint(first, second, codes), cell, first.settings)[:1]:
                    if joint.generated:
                        [outcome], _ = conclude([[joint]])
                        row = {**next(class_rows(outcome)), "change": None, "reason": None}
                        yield row | _other(second, second.seen.answers[codes[1]])


def _by_generator(best: Sequence[Outcome]) -> Iterator[list[Outcome]]:
    able = [one for one in best if not (one.compared.refusal or one.compared.cell.stratum)]
    for name in dict.fromkeys(one.compared.cell.generator for one in able):
        yield [one for one in able if one.compared.cell.generator == name]


def _other(compared: Compared, name: str) -> dict[str, object]:
    return {
        "other_question": compared.seen.question,
        "other_class": name,
        "other": compared.measured.counted_by.source,
    }


def _concluded(
    groups: dict[Key, tuple[Observations, Cell]],
    asked: Sequence[Outcome],
    sorters: Sequence[Outcome],
) -> Iterator[tuple[Key, Outcome]]:
    """Labels that cannot give a finding of their own cannot sort the images for another."""
    rated = [one.compared for one in asked if not one.compared.measured.last_word.by_machine]
    raters = max(
        (one.measured.classes[one.minority].plain.added for one in rated), default=Spread()
    )
    settings, refusal = asked[0].compared.settings.model_copy(update={"primary": []}), None
    for one in (one for one in sorters if one.verdict[0] == WITHHELD):
        refusal = Reason(f"for {one.compared.seen.question}, {one.verdict[1]}", RATE)
    best = {
        key: replace(compared, refused=refusal)
        for key, (seen, cell) in groups.items()
        for compared in compare_cell(seen, cell, settings, raters)[:1]
        if compared.generated
    }
    return zip(best, conclude([[one] for one in best.values()])[0], strict=True)


def _joint(first: Compared, second: Compared, codes: tuple[int, ...]) -> Observations:
    """Whether each image has both answers, by any trusted source and last by the two that count."""

    def joint(one: Labelling, other: Labelling) -> Labelling:
        both = np.where((one.codes == codes[0]) & (other.codes == codes[1]), 0, 1)
        for lacking in UNSURE, FAILED, UNLABELLED:
            both = np.where((one.codes == lacking) | (other.codes == lacking), lacking, both)
        levels = None
        if one.levels is not None or other.levels is not None:
            # An image is as clearly in the cell as the less clear of its two answers.
            level = np.minimum(*map(_level, (one, other), codes))
            levels = np.stack([level, -1 - level], axis=1)
        source = " × ".join(dict.fromkeys([one.source, other.source]))
        strata = None
        if drawn := [own.strata for own in (one, other) if own.strata is not None]:
            strata = np.unique(drawn, axis=1, return_inverse=True)[1]
        return Labelling(source, both.astype(np.int8), source not in TRUSTED, levels, strata=strata)

    ours, theirs = first.seen.labellings, second.seen.labellings
    counted = joint(first.measured.counted_by, second.measured.counted_by)
    shared = [
        name for name in TRUSTED if name in ours and name in theirs and name != counted.source
    ]
    labellings = {name: joint(ours[name], theirs[name]) for name in shared} | {
        counted.source: counted
    }
    answers = [first.seen.answers[codes[0]], "the rest"]
    return replace(first.seen, answers=answers, labellings=labellings, scale=None)


def _level(labelling: Labelling, code: int) -> Codes:
    if labelling.levels is not None:
        return labelling.levels[:, code]
    return np.where(labelling.codes == code, LEVELS - 1, -LEVELS).astype(np.int8)
