"""The one definition of each verdict and term that the report and the terminal use."""

from collections.abc import Iterable, Iterator
from dataclasses import replace

from imaganation.report.blocks import Block, Finding, Terms

UNDECIDED = {
    "inconclusive": "the evidence does not settle the question. It does not show that there is no "
    "difference",
    "withheld": "the pictures or their labels failed a check, so no conclusion can be drawn from "
    "the numbers",
}
VERDICTS = {
    "amplified": "the generated pictures are more skewed than {base}",
    "reduced": "the generated pictures are less skewed than {base}",
    "reversed": "the minority in {base} is over-represented in the generated pictures, which are "
    "now skewed the other way and are not clearly more balanced",
    "preserved": "every group's share of the generated pictures is shown to be within a small "
    "margin of its share in {base}",
    **UNDECIDED,
}
OF_PAIRS = {
    "nearer": "the first model's shares are closer to {base} than the second model's are",
    "further": "the first model's shares are further from {base} than the second model's are",
    "alike": "the two models are shown to be equally far from {base}, to within a small margin",
}


def meanings(words: Iterable[str], *, by_prompt: bool = False) -> list[str]:
    """A sentence for each of these words that is a verdict."""
    base, wanted = "the reference" if by_prompt else "the real set", set(words)
    return [
        f"“{word.capitalize()}” means that {text.format(base=base)}."
        for word, text in (OF_PAIRS | VERDICTS).items()
        if word in wanted
    ]


def explained(blocks: Iterable[Block], *, by_prompt: bool = False) -> Iterator[Block]:
    """The blocks, with each verdict defined at its first badge, and at any earlier mention."""
    badges: set[str] = set()
    defined: set[str] = set()
    for block in blocks:
        if not isinstance(block, Finding):
            yield block
            continue
        meaning = " ".join(meanings({block.verdict} - badges, by_prompt=by_prompt))
        badges.add(block.verdict)
        brief = dict(block.brief)
        for label, words in block.mentions.items():
            new = meanings({*words} - badges - defined, by_prompt=by_prompt)
            brief[label] = " ".join([brief[label], *new])
            defined.update(words)
        yield replace(block, meaning=meaning, brief=brief)


def first_terms(level: str, *, by_prompt: bool, supplied: bool) -> Terms:
    """What a reader needs for the first finding. `supplied` pictures were generated elsewhere."""
    terms = {
        "Skew": "How far the groups' shares of a set of pictures are from equal. A split of 80% to "
        "20% is more skewed than 60% to 40%. The rarest group is the minority.",
        "Points": "Percentage points. A share that falls from 20% to 15% changes by −5 points.",
        "Interval": f"The {level} confidence interval, given in brackets: the range of values that "
        "are consistent with the data.",
        "Seed": "One training run of a generator, from its own random start. Results vary from "
        "seed to seed." + " Pictures that were generated elsewhere count as one seed, unless each "
        "run's pictures were supplied separately." * supplied,
    }
    if by_prompt:
        terms["Reference"] = "The shares that each prompt's pictures are compared with."
    else:
        terms["Sample"] = "One generated picture."
    return Terms(terms)


def table_terms(*, by_prompt: bool) -> Terms:
    """What a reader needs for the tables, beyond `first_terms`."""
    terms = {
        "Class": "One of a question's answers, and the group of pictures that got that answer.",
        "Definite answer": "Any answer other than “can't tell”.",
        "Source": "Who or what gave the labels. A labeller is a model that labels pictures. "
        "“Corrected” after its name means that the shares are adjusted for its errors on real "
        "faces. A “+” means that they are adjusted with a second source's labels of some of the "
        "pictures.",
        "Change": "What happened to one class's share: it fell, rose, or held (stayed within the "
        "margin)." + " The column “real” is the share in the reference." * by_prompt,
        "Margin": "The largest change that still counts as no change.",
        "Holm's p": "The p-value after Holm's correction for making several tests.",
        "Primary, exploratory": "A comparison is primary if it is listed in `stats.primary`. "
        "All others are exploratory.",
        "Row": "An id for the numbers in that row, which `imaganation trace` follows back to the "
        "labels.",
    }
    return Terms(terms)
