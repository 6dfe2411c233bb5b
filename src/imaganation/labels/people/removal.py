"""Drop a rater, restore them, or honour their withdrawal."""

from collections.abc import Sequence
from pathlib import Path

from imaganation.config.questions import fold
from imaganation.errors import InputError, nearest
from imaganation.labels.people.census import Census
from imaganation.labels.people.decisions import Action, decision_files, erase_withdrawn, record
from imaganation.labels.people.folder import DATABASE, is_database
from imaganation.labels.people.page.database import ERASED, make_idle
from imaganation.labels.people.progress import ballots_by_rater, progress_of


def decide(census: Census, action: Action, ids: Sequence[str], reason: str) -> list[str]:
    """Record the decision for all of `ids` or for none, and say what follows from it."""
    standings = progress_of(census).standings
    known = {fold(one.rater): one for one in standings if not one.rater.startswith(ERASED)}
    decisions, cast = census.decisions(), ballots_by_rater(census.read())
    wanted = {fold(id): id for id in ids}
    for key, id in wanted.items():
        earlier = decisions.against(id, cast[key])
        if (
            earlier
            and earlier.action == "withdrawn"
            and (action != "withdrawn" or key not in known)
        ):
            raise InputError(f"'{id}' has withdrawn, and that is final.")
        if key not in known:
            guess = nearest(id, [one.rater for one in known.values()])
            hint = f" Did you mean '{guess}'?" if guess else ""
            raise InputError(f"No file in {census.votes} has a rater '{id}'.{hint}")
        if action == "restored" and not earlier:
            raise InputError(f"'{id}' was not dropped.")
    lines = []
    for key in wanted:
        one, earlier = known[key], decisions.against(key, cast[key])
        if not earlier or earlier.action != action:
            record(census.votes, action, key, cast[key], reason)
        # Their slot may have been handed out again.
        if action == "restored" and (census.votes / DATABASE).exists():
            make_idle(census.votes / DATABASE, one.rater)
        lines.append(f"{one.rater}: {action}. Run the study again to take it in.")
        if action != "restored" and one.pay == "approve":
            submission = f" (submission {one.submission})" * bool(one.submission)
            lines.append(f"{one.rater} finished{submission}, and is still to be paid.")
        if action == "withdrawn":
            files = sorted({b.file for b in cast[key] if not is_database(Path(b.file))})
            lines += [
                f"{file} is yours to edit. Their answers in it count no more." for file in files
            ]
    if action == "restored":
        slots = census.occupancy(census.live_turns(), census.read())
        if any(slots.taken(id) > batch.raters for id, batch in census.current.items()):
            lines.append("Their finished batch was filled again meanwhile. All its votes count.")
    if action == "withdrawn":
        erase_withdrawn(census.votes, decision_files(census.votes))
        lines.append(
            "The page's databases here no longer hold their id or answers. DVC's history and any "
            "other copy of the votes still do."
        )
    return lines
