"""Wide tables: a column for each rater, or for each image, as Qualtrics and Google Forms write."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence

from imaganation.config.questions import fold
from imaganation.errors import InputError
from imaganation.labels.people.ballots import Ballot, image_name
from imaganation.labels.people.formats.columns import (
    FALSE,
    IMAGE_COLUMNS,
    PICTURE,
    RATER_COLUMNS,
    WAY_ON,
    Columns,
    Row,
    one_column,
    select,
    unread,
)
from imaganation.tables import BLANKS, TextTable, identifier

A_RATER = re.compile(r"(rater|annotator|coder|judge|worker|labell?er|observer)_?\w+|r_?\d+")
RESPONDENTS = (
    *("prolific_pid", *RATER_COLUMNS, "participant", "participant_id", "respondent"),
    *("email_address", "username", "email"),
)
RESPONSE_IDS = ("responseid", "response_id")
TIME = re.compile(r"\d+[-/.]\d+[-/.]\d+\D+\d+[:.]\d+")
# Qualtrics's `Status` of a response that no rater gave, as text and as numbers.
NOT_A_RATER = re.compile(r"preview|test|spam|^(1|2|8|9|12|17)$")
QUALTRICS_OWN = {
    *("startdate", "enddate", "status", "ipaddress", "progress", "duration_(in_seconds)"),
    *("finished", "recordeddate", "responseid", "recipientlastname", "recipientfirstname"),
    *("recipientemail", "externalreference", "locationlatitude", "locationlongitude"),
    *("distributionchannel", "userlanguage"),
}
# Further columns of a question there: typed text, display order and timers.
QUALTRICS_EXTRA = re.compile(r"_(text|do|first_click|last_click|page_submit|click_count)$")


def rater_columns(table: TextTable, columns: Columns) -> list[str]:
    """The columns that each hold one rater's answers, if this is such a table."""
    if "rater" in columns or not ("image" in columns or table.first_of(IMAGE_COLUMNS)):
        return []
    if table.first_of(RATER_COLUMNS):
        return []
    if chosen := select(table.path, table.columns, columns, "answer"):
        return chosen if len(chosen) > 1 else []
    found = list(filter(A_RATER.fullmatch, table.columns))
    return found if len(found) > 1 else []


def read_by_rater(table: TextTable, columns: Columns, raters: Sequence[str]) -> list[Ballot]:
    image = one_column(table.path, table.columns, columns, "image", IMAGE_COLUMNS) or ""
    question = one_column(table.path, table.columns, columns, "question", ["question"]) or ""
    ballots = []
    for where, row in table.placed_rows():
        if not row[image]:
            raise InputError(f"{where}: the column '{image}' is empty.")
        name = image_name(identifier(where, row[image]))
        ballots += [
            Ballot(
                f"{where}, {rater}",
                fold(table.headings[rater]),
                name,
                row[rater],
                row.get(question, ""),
                asked=row.get("wording", ""),
            )
            for rater in raters
            if rater != image
        ]
    others = set(table.columns) - {image, question, "wording", *raters}
    return ballots + unread(table.path, table.rows, others)


def has_image_columns(table: TextTable, columns: Columns) -> bool:
    if "image" in columns or table.first_of(IMAGE_COLUMNS):
        return False
    if _header_rows(table) or any(map(_picture_in, table.headings.values())):
        return True
    return len(select(table.path, table.columns, columns, "answer")) > 1


def read_by_image(table: TextTable, columns: Columns) -> list[Ballot]:
    """A row for each response. Its columns' headings, or Qualtrics's texts, name the images."""
    skipped = _header_rows(table)
    texts = table.rows[0] if skipped else {}
    named = {
        column: _picture_in(texts.get(column, "")) or _picture_in(table.headings[column])
        for column in table.columns
    }
    answers = select(table.path, table.columns, columns, "answer") or [
        column
        for column in table.columns
        if named[column] and not (skipped and QUALTRICS_EXTRA.search(column))
    ]
    if not answers:
        raise InputError(
            f"{table.path}: a Qualtrics export in which no question's text or export tag has a "
            "picture's file name. Write the names into its first or second row, or name the "
            "pictures after the columns and choose those with `--column answer=Q*`."
        )
    about = {}
    for column in answers:
        picture = named[column] or table.headings[column]
        rest = (texts.get(column) or table.headings[column]).replace(picture, " ")
        # Less its number, what is left of the heading is the same for all images of a question.
        topic = re.sub(r"^[\W_]+|[^\w?]+$", "", re.sub(r"\d+", "", rest)).rstrip("_")
        about[column] = image_name(picture), topic
    rows = list(table.placed_rows())[skipped:]
    own = set(answers)
    ballots = []
    for (where, row), (column, rater) in zip(rows, _raters(table, columns, rows), strict=True):
        own.add(column)
        # Each rater is often shown only a part of the images.
        given = (answer for answer in answers if row[answer])
        trial = skipped and NOT_A_RATER.search(fold(row.get("status", "")))
        ballots += [
            Ballot(
                f"{where}, {answer[:80]}",
                rater,
                about[answer][0],
                row[answer],
                field=answer,
                topic=about[answer][1],
                finished=fold(row.get("finished") or "true") not in FALSE,
                left_out="preview, test or spam" if trial else "",
            )
            for answer in given
        ]
    others = set(table.columns) - own - (QUALTRICS_OWN if skipped else {"timestamp"})
    return ballots + unread(table.path, table.rows[skipped:], others)


def _header_rows(table: TextTable) -> int:
    """Below its header Qualtrics writes the questions' texts and, in newer files, their ids."""
    if not table.rows or not (id := table.first_of(RESPONSE_IDS)):
        return 0
    if any("importid" in cell.casefold() for row in table.rows[1:2] for cell in row.values()):
        return 2
    return int(fold(table.rows[0][id]).replace(" ", "") == "responseid")


def _picture_in(heading: str) -> str:
    """A heading that is a file name as a whole, or the one name or address in it."""
    if by_position := re.search(r"\[(picture \d+)\]$", heading):
        return by_position[1]
    bracketed = re.findall(r"\[([^][]+)\]", heading)
    words = [word.strip(".,:;?") for word in re.split(r"[\s\[\]()<>\"']+", heading)]
    prose = len(words) > 3 or re.search(r"[?:] | - |\d\. | [0-9a-f]{64}", heading)
    if PICTURE.search(heading) and not prose:
        return heading
    found = {one for one in bracketed if PICTURE.search(one)} or set(filter(PICTURE.search, words))
    return found.pop() if len(found) == 1 else ""


def _raters(
    table: TextTable, columns: Columns, rows: Sequence[tuple[str, Row]]
) -> Iterator[tuple[str, str]]:
    """For each row, the column that says who answered, and their id."""
    person = one_column(table.path, table.columns, columns, "rater", RESPONDENTS)
    names = list(filter(None, [person, table.first_of(RESPONSE_IDS), table.first_of(["name"])]))
    seen = Counter[str]()
    for where, row in rows:
        filled = [name for name in names if row[name].casefold() not in {*BLANKS, "anonymous"}]
        time = next((name for name in table.columns if TIME.match(row[name])), None)
        if filled or (row.get("id") and not time):
            name = [*filled, "id"][0]
            yield name, fold(identifier(where, row[name]))
        elif time:
            # An anonymous form has only the time, which two people can share.
            seen[row[time]] += 1
            yield time, fold(f"response {seen[row[time]]} at {row[time]}")
        else:
            raise InputError(f"{where}: no column says who answered. {WAY_ON}")
