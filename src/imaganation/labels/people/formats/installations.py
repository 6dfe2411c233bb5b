"""Who is who, and which upload is which, across Label Studio exports.

A user's number belongs to an installation, which no export names: user 1 is one person in all of
its projects, and everyone who runs their own is user 1. But an installation numbers its annotations
in the order in which they were made. So exports are of one installation if their numbers agree.
"""

import logging
import re
from collections import defaultdict
from collections.abc import Mapping, Sequence
from itertools import combinations, pairwise
from pathlib import Path

from imaganation.config.questions import fold
from imaganation.labels.people.ballots import Ballot
from imaganation.labels.people.formats.labelstudio import Annotation

log = logging.getLogger(__name__)
# Label Studio puts a random prefix before the name of each uploaded file.
UPLOAD = re.compile(r"(?:\w+://[^/]+)?/?(?:data/)?upload/(\d+)/([0-9a-f]{8}-(.*))", re.IGNORECASE)


class Export:
    def __init__(self, path: Path, annotations: Sequence[Annotation]) -> None:
        self.path = path
        self.read = [one for one in annotations if one.ballot.image]
        self.by_id = {(one.id, fold(_name(one))): one for one in self.read}
        self.ids = {one.id for one in self.read} - {""}
        self.tasks = {one.task: fold(_name(one)) for one in self.read if one.task}
        self.work = {
            (a.ballot.rater, a.ballot.question, a.ballot.field, _name(a)) for a in self.read
        }
        self.times = {int(a.id): a.created for a in self.read if a.id.isdecimal() and a.created}

    def repeats(self, other: "Export") -> bool:
        """Whether both hold the same annotations, as two exports of one project do."""
        pairs = [(self.by_id[id], other.by_id[id]) for id in self.by_id.keys() & other.by_id.keys()]
        # When it was made and how long it took; a spreadsheet may respell one, but hardly both.
        marks = [[{one.created, one.seconds} - {""} for one in pair] for pair in pairs]
        if all(first and second for first, second in marks):
            return 2 * sum(bool(first & second) for first, second in marks) > len(pairs)
        return all(fold(a.ballot.answer) == fold(b.ballot.answer) for a, b in pairs)

    def contradicts(self, other: "Export") -> bool:
        """Whether one installation cannot have made both, or is unlikely to."""
        if self.repeats(other):
            return False
        shared = self.tasks.keys() & other.tasks.keys()
        if self.ids & other.ids or any(self.tasks[id] != other.tasks[id] for id in shared):
            return True
        times = sorted(
            (*time, side) for side in (0, 1) for time in (self, other)[side].times.items()
        )
        steps = [(a, b) for a, b in pairwise(times) if a[2] != b[2]]
        # To the minute, since two users who submit at once can swap.
        if 2 * sum(a[1][:-3] > b[1][:-3] for a, b in steps) >= max(len(steps), 1):
            return True
        # Colleagues who each work alone may have numbers that agree by chance.
        alone = len({rater for rater, *_ in self.work | other.work}) == 1 and len(steps) < 3
        if alone and 2 * len(self.work & other.work) > max(len(self.work), len(other.work)):
            log.warning(
                "%s and %s: the same user number rated the same pictures under different task "
                "numbers, so it is counted as two people. If both files come from one person, "
                "remove one of the files.",
                *(self.path, other.path),
            )
            return True
        return False


def ballots(exports: Mapping[Path, Sequence[Annotation]]) -> dict[Path, list[Ballot]]:
    """Each export's ballots, with raters and images named so that they count across files."""
    sites = _installations([Export(path, found) for path, found in exports.items()])
    uploads: dict[tuple[int, str, str], set[str]] = defaultdict(set)
    for number, site in enumerate(sites):
        for one in (one for export in site for one in export.read):
            if upload := UPLOAD.match(one.ballot.image):
                uploads[number, upload[1], upload[3]].add(upload[2].casefold())
    twice = {name for (_, _, name), files in uploads.items() if len(files) > 1}
    found = {path: [a.ballot for a in one if not a.ballot.image] for path, one in exports.items()}
    for number, site in enumerate(sites, 1):
        annotations = [one for export in site for one in export.read]
        # Some kinds of export have the address where others have the number.
        by_id = {one.id: one.email for one in annotations if one.email and one.id}
        emails = {a.ballot.rater: by_id[a.id] for a in annotations if a.id in by_id}
        for export in site:
            for one in export.read:
                user = f"user-{one.ballot.rater}" + f"-of-site-{number}" * (len(sites) > 1)
                email, upload = (
                    one.email or emails.get(one.ballot.rater),
                    UPLOAD.match(one.ballot.image),
                )
                ballot = one.ballot._replace(
                    rater=email or f"label-studio-{user}",
                    image=upload[2] if upload and upload[3] in twice else _name(one),
                    mark=f"{one.id} {_name(one)} {one.created or one.seconds}",
                )
                found[export.path].append(ballot)
    return found


def _name(annotation: Annotation) -> str:
    upload = UPLOAD.match(annotation.ballot.image)
    return upload[3] if upload else annotation.ballot.image


def _installations(exports: Sequence[Export]) -> list[list[Export]]:
    projects = [[export] for export in exports if export.read]
    for first, second in combinations([export for [export] in projects], 2):
        kept, joined = (next(p for p in projects if one in p) for one in (first, second))
        if kept is not joined and first.repeats(second):
            kept += joined
            projects.remove(joined)
    sites: list[list[Export]] = []
    # In an order that the files' names do not change.
    for project in sorted(projects, key=lambda p: min(sorted(one.by_id) for one in p)):
        fits = (s for s in sites if not any(a.contradicts(b) for a in s for b in project))
        if site := next(fits, None):
            site += project
        else:
            sites.append(project)
    return sites
