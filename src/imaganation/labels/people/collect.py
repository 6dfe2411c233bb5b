"""Gather every vote file of a study into votes, labels and a count of what is still missing."""

import logging
from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from imaganation.config.people import PeopleSettings
from imaganation.config.questions import Question
from imaganation.files import write_json
from imaganation.labels.files import Named
from imaganation.labels.people.ballots import (
    BY_PROGRAM,
    UNREAD,
    Ballot,
    Screened,
    accounts,
    pseudonymous,
    screen,
)
from imaganation.labels.people.decisions import DROPPED, Decisions
from imaganation.labels.people.design import Design, read_design
from imaganation.labels.people.folder import holds_answers, is_decision, is_design, is_picture
from imaganation.labels.people.following import moved, same_faces, sources
from imaganation.labels.people.formats import read_ballots
from imaganation.labels.people.resolve import Resolver
from imaganation.labels.people.sittings import read_goals, read_sittings, write_strata
from imaganation.labels.people.ties import Ties
from imaganation.labels.scales import in_bands, keep_numbers, merged
from imaganation.votes import (
    AS_CAST,
    IMPORTED,
    NUMBERS,
    PEOPLE,
    RATING,
    SIMULATED,
    make_votes,
    write_labels,
    write_votes,
)

log = logging.getLogger(__name__)
VERSION = 1


def collect_votes(
    files: Sequence[Path],
    simulated: Sequence[Path],
    design: Path,
    questions: Mapping[str, Question],
    settings: PeopleSettings,
    out: Path,
    named: Named | None = None,
    earlier: Sequence[Path] = (),
    copies: Mapping[Path, Path] | None = None,
) -> Ties:
    """Write `votes.parquet`, `labels.parquet` and `summary.json`. None of them names a rater.

    `files` is what `vote_files` lists, and may be empty. `simulated` files are read the same way,
    under a source of their own. A vote on a picture of an `earlier` set, or of an archived design,
    goes to the same face in `named`. A database that has one of `copies` is read from that. Returns
    what the files' names were taken to mean.
    """
    current = read_design(design)
    resolver = resolver_for(files, current, questions, named)
    held = resolver.held
    by_source: dict[str, list[Ballot]] = defaultdict(list)
    for source, paths in [(PEOPLE, files), (SIMULATED, simulated)]:
        for ballots in read_ballots(paths, questions, copies=copies):
            for ballot in resolver.resolve(ballots):
                own = IMPORTED if ballot.by == BY_PROGRAM else source
                by_source[SIMULATED if ballot.simulated else own].append(ballot)
    sittings, now = read_sittings(files), dict[str, str]()
    if named and held:
        archived = [file.with_suffix(".parquet") for file in files if is_design(file)]
        voted = {
            b.image for cast in by_source.values() for b in cast if b.counts and not b.left_out
        }
        voted = voted.union(*(sitting.images for sitting in sittings)) - held
        stored = [*filter(Path.exists, archived), *earlier]
        now = same_faces(voted, stored, [arm.images for arm in named.arms])
        by_source = {source: moved(cast, now) for source, cast in by_source.items()}
    screened = {s: screen(cast, settings.merge.min_gold) for s, cast in sorted(by_source.items())}
    votes = make_votes(row for s, valid in screened.items() for row in pseudonymous(valid, s))
    write_votes(out / "votes.parquet", in_bands(votes, questions))
    write_labels(out / "labels.parquet", merged(votes, questions, settings.merge.method))
    keep_numbers(votes, questions, out, RATING)
    if (out / NUMBERS).exists():
        write_votes(out / AS_CAST, votes)
    summary = _summary(current, screened, settings)
    if sittings:
        cast = screened[PEOPLE].ballots if PEOPLE in screened else []
        summary["sittings"] = write_strata(out, sittings, read_goals(files), cast, now)
    # A question that was rated in a sitting waits for no panel.
    if summary.get("sittings", {}).keys() >= current.questions.keys():
        summary["advice"] = ""
    summary["reworded"] = dict(resolver.reworded)
    for name, count in resolver.reworded.items():
        summary["advice"] += (
            f" {count:,} answers were given to an earlier wording of “{name}”, and are set aside. "
            f"If it meant the same, list it under questions.{name}.keep_votes_for."
        )
    if held and (loose := (~votes["image"].isin(held)).sum()):
        summary["loose"] = int(loose)
        log.warning(
            "%d votes are not counted, because they are about pictures that are in none of the "
            "study's sets.",
            loose,
        )
    ballots = [ballot for valid in screened.values() for ballot in valid.ballots]
    for line in accounts([*filter(holds_answers, files), *simulated], ballots):
        log.warning("%s", line)
    _add_left_out(summary, ballots, Decisions(filter(is_decision, files)))
    write_json(out / "summary.json", summary)
    return resolver.ties


def resolver_for(
    files: Sequence[Path],
    current: Design,
    questions: Mapping[str, Question],
    named: Named | None = None,
) -> Resolver:
    earlier = [read_design(file) for file in files if is_design(file)]
    members = named.table()[["image", "path"]].to_numpy().tolist() if named and files else []
    arms = named.arms if named and files else []
    ties = Ties(files, {image: file for arm in arms for image, file in sources(arm.images).items()})
    return Resolver(questions, earlier, current, list(filter(is_picture, files)), members, ties)


def wanted_votes(design: Design) -> Counter[tuple[str, str]]:
    """By question and image."""
    wanted: Counter[tuple[str, str]] = Counter()
    for batch in design.batches:
        for image in batch.images:
            wanted[batch.question, image] = max(batch.raters, wanted[batch.question, image])
    return wanted


def _add_left_out(summary: dict[str, Any], ballots: Sequence[Ballot], decisions: Decisions) -> None:
    reasons: Counter[str] = Counter()
    for ballot in (ballot for ballot in ballots if ballot.left_out):
        # The detail stays in the log, since a column may be named after a rater.
        reasons[ballot.left_out.partition(":")[0]] += ballot.many
    dropped = len({ballot.rater for ballot in ballots if ballot.left_out == DROPPED})
    withdrawn = sum(decision.action == "withdrawn" for decision in decisions.all)
    summary |= {
        "left_out": dict(sorted(reasons.items())),
        "dropped": dropped,
        "withdrawn": withdrawn,
    }
    if dropped or withdrawn:
        summary["advice"] += (
            f" Raters whom the researcher dropped: {dropped:,}. Raters who withdrew: "
            f"{withdrawn:,}. None of their votes count."
        )
    if reasons[UNREAD]:
        summary["advice"] += (
            f" {reasons[UNREAD]:,} entries in the vote files answer none of the study's questions, "
            "and were not read. “imaganation raters” names their fields."
        )
    summary["advice"] = summary["advice"].strip()


def _summary(
    design: Design, screened: Mapping[str, Screened], settings: PeopleSettings
) -> dict[str, Any]:
    wanted, by_source = wanted_votes(design), {}
    got: dict[str, Counter[tuple[str, str]]] = defaultdict(Counter)
    for source, valid in screened.items():
        cast = got[source] = Counter(key for answers in valid.answers.values() for key in answers)
        by_source[source] = {
            "raters": len(valid.answers),
            "failed_gold": valid.failed_gold,
            "unchecked": valid.unchecked,
            "unfinished": valid.unfinished,
            "rejected": valid.rejected,
            "votes": cast.total(),
            "votes_on_other_images": sum(n for key, n in cast.items() if key not in wanted),
            "missing_votes": (wanted - cast).total(),
        }
    missing = (wanted - got[PEOPLE]).total()
    raters = sum(
        max(0, batch.raters - min(got[PEOPLE][batch.question, image] for image in batch.images))
        for batch in design.batches
    )
    advice = (
        f"{missing:,} of {wanted.total():,} votes from people are missing: {raters:,} more "
        f"{'batch' if raters == 1 else 'batches'} to rate. Collect them with “imaganation "
        "annotate”, or export them with “imaganation tasks” and put the results in votes/. "
        "Then run the study again."
    )
    return {
        "format": VERSION,
        "method": settings.merge.method,
        "drawn": design.drawn,
        "simulated": SIMULATED in by_source,
        "wanted_votes": wanted.total(),
        "missing_votes": missing,
        "missing_raters": raters,
        "advice": advice if missing else "",
        "sources": by_source,
    }
