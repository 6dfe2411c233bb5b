"""How far a collection has come, and who is to be paid. It says nothing of what was answered."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from math import ceil
from statistics import fmean
from typing import NamedTuple

from imaganation.labels.people.ballots import FAILED, Ballot, accounts, gold_score
from imaganation.labels.people.census import Census, Occupancy, Reading
from imaganation.labels.people.collect import wanted_votes
from imaganation.labels.people.decisions import Decision
from imaganation.labels.people.page.database import ERASED, Turn
from imaganation.votes import CANT_TELL

# Prolific allows a rejection for two failed attention checks, if they told the rater what to do.
# For one it does only in studies under five minutes, which we take for no reason to withhold pay.
CHECKS_TO_REFUSE = 2


class Standing(NamedTuple):
    """A line of the list of raters. Times and pay are known only for those of the rating page."""

    rater: str
    status: str
    batches: int | None
    answers: int
    minutes: float | None
    gold_right: int
    gold_checks: int
    submission: str
    pay: str
    note: str


class Reach(NamedTuple):
    """How many images of the real set and of each seed have a label, and how many are to."""

    question: str
    generator: str
    real: float
    seeds: list[float]
    planned_real: float
    planned_seeds: list[float]
    variance: float
    """The variance that the choice of raters adds to a label, on average."""


@dataclass(frozen=True)
class Progress:
    votes: int
    wanted: int
    rating_now: int
    places: int
    """Further raters to find, if those at work finish and pass."""
    on_prolific: int
    """Submissions that have used a place there: finished, or under way."""
    standings: list[Standing]
    tokens: dict[str, str]
    """Of the panel's raters who may go on."""
    paid: bool
    """Whether raters come from Prolific."""
    alone: int
    """The answers from sittings, if no panel has begun."""
    reach: list[Reach]
    accounts: list[str]
    unreadable: list[str]

    @property
    def to_approve(self) -> list[str]:
        return [one.rater for one in self.standings if one.pay == "approve"]

    @property
    def summary(self) -> list[str]:
        if self.alone:
            return [f"{self.alone:,} answers are in from rating alone. No panel has begun."]
        lines = [
            f"{self.votes:,} of {self.wanted:,} votes are in. Rating now: {self.rating_now:,}."
        ]
        if self.places:
            total = self.on_prolific + self.places
            buy = f" On Prolific, buy that many more places: {total:,} in all." * self.paid
            return [*lines, f"Raters still needed: {self.places:,}.{buy}"]
        if self.votes < self.wanted:
            return [*lines, "Every place is taken. A rater's votes count once they hand in."]
        return [*lines, f"No more raters{' or places on Prolific' * self.paid} are needed."]


def progress_of(census: Census) -> Progress:
    reading, live = census.read(), census.live_turns()
    slots, wanted = census.occupancy(live, reading), wanted_votes(census.design)
    answers: dict[tuple[str, str], Counter[str]] = defaultdict(Counter)
    for paper in reading.screened.answers.values():
        for key, answer in paper.items():
            answers[key][answer] += 1
    free = [max(0, batch.raters - slots.taken(id)) for id, batch in census.current.items()]
    active = [t for t in slots.turns if census.is_active(t) and t.rater not in slots.out]
    placed = [*active, *(turn for turn in slots.turns if turn.finished is not None)]
    page, panel = census.settings.page, {id for id, batch in census.batches.items() if batch.sets}
    cast = [ballot for ballot in reading.screened.ballots if not ballot.left_out]
    sittings = census.batches.keys() - panel
    begun = any(t.batch in panel for t in slots.turns) or any(b.asked not in sittings for b in cast)
    return Progress(
        alone=0 if begun else len(cast),
        votes=sum(min(answers[key].total(), count) for key, count in wanted.items()),
        wanted=wanted.total(),
        rating_now=len(active),
        # Nobody rates a batch twice.
        places=max([ceil(sum(free) / census.settings.page.batches_per_rater), *free]),
        on_prolific=len({turn.rater for turn in placed if turn.on_prolific}),
        standings=list(_standings(census, reading, slots)),
        tokens={t.name: t.token for t in live if t.batch in panel and t.rater not in slots.out},
        paid=bool(page.completion_code or page.study_id or any(t.on_prolific for t in placed)),
        reach=list(_reach(census, answers)) if begun or not cast else [],
        accounts=accounts(reading.files, reading.screened.ballots),
        unreadable=reading.unreadable,
    )


def ballots_by_rater(reading: Reading) -> dict[str, list[Ballot]]:
    cast: dict[str, list[Ballot]] = defaultdict(list)
    for ballot in (ballot for ballot in reading.screened.ballots if ballot.rater):
        cast[ballot.rater].append(ballot)
    return cast


def _standings(census: Census, reading: Reading, slots: Occupancy) -> Iterator[Standing]:
    cast, decisions = ballots_by_rater(reading), census.decisions()
    turns: dict[str, list[Turn]] = defaultdict(list)
    for turn in sorted(slots.turns, key=lambda turn: (turn.started, turn.seat)):
        turns[turn.rater].append(turn)
    for rater in [*turns, *sorted(cast.keys() - turns.keys())]:
        own, decision = turns[rater], decisions.against(rater, cast[rater])
        handed_in = [ballot for ballot in cast[rater] if ballot.finished]
        right, checks = gold_score(handed_in)
        cards_right, cards = gold_score([b for b in handed_in if b.image in census.cards])
        done = sum(turn.finished is not None for turn in own)
        pay = "review" if cards - cards_right >= CHECKS_TO_REFUSE else "approve"
        status = _status(census, rater, own, handed_in, decision, checks - right)
        yield Standing(
            rater=own[0].name if own else rater,
            status="valid" if rater in reading.valid else status,
            batches=done if own else None,
            answers=len({(b.assignment, b.question, b.image) for b in cast[rater] if b.answer}),
            minutes=round(sum(max((t.finished or t.seen) - t.started, 0) for t in own) / 60, 1)
            if own
            else None,
            gold_right=right,
            gold_checks=checks,
            submission=next((turn.session for turn in own if turn.session), ""),
            pay=pay if done and own[0].on_prolific and not rater.startswith(ERASED) else "",
            note=decision.reason if decision else "",
        )


def _status(
    census: Census,
    rater: str,
    turns: Sequence[Turn],
    handed_in: Sequence[Ballot],
    decision: Decision | None,
    missed: int,
) -> str:
    """Why none of a rater's answers is a vote."""
    if decision or rater.startswith(ERASED):
        return decision.action if decision else "withdrawn"
    if any(ballot.left_out == FAILED for ballot in handed_in):
        return "failed gold" if missed > 1 else "missed one check"
    if handed_in:
        return Counter(b.left_out.partition(":")[0] for b in handed_in).most_common(1)[0][0]
    return "rating" if any(map(census.is_active, turns)) else "abandoned"


def _reach(census: Census, answers: Mapping[tuple[str, str], Counter[str]]) -> Iterator[Reach]:
    """A design does not say which picture is of which set, so this cannot know the finding.

    Each batch is split among its sets as it was dealt.
    """
    design = census.settings.design
    for question in census.design.questions:
        labelled, planned = defaultdict[str, float](float), defaultdict[str, float](float)
        variances: list[float] = []
        for batch in (batch for batch in census.design.batches if batch.question == question):
            drawn = design if batch.purpose == "study" else design.calibration
            sizes = {
                name: (drawn.real_images if name == "real" else drawn.images_per_seed) or 1
                for name in batch.sets
            }
            cast = [answers[question, image] for image in batch.images]
            definite = [one for one in cast if one and one.most_common(1)[0][0] != CANT_TELL]
            variances += map(_variance, definite)
            for name, size in sizes.items():
                labelled[name] += len(definite) * size / sum(sizes.values())
                planned[name] += len(cast) * size / sum(sizes.values())
        seeds: dict[str, list[str]] = defaultdict(list)
        for name in sorted(planned.keys() - {"real"}):
            seeds[name.partition("/")[0]].append(name)
        for generator, names in seeds.items():
            yield Reach(
                question,
                generator,
                labelled["real"],
                [labelled[name] for name in names],
                planned["real"],
                [planned[name] for name in names],
                fmean(variances or [0]),
            )


def _variance(votes: Counter[str]) -> float:
    """From the chance that very many raters would overturn this majority, by Jeffreys's prior."""
    from scipy.special import betainc

    most = max(votes.values())
    overturned = float(betainc(most + 0.5, votes.total() - most + 0.5, 0.5))
    return overturned * (1 - overturned)
