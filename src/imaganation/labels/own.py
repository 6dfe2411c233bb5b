"""Labels or scores that the user already has, for real and generated images alike."""

import logging
from collections.abc import Mapping, Sequence
from contextlib import suppress
from pathlib import Path

import pandas as pd

from imaganation.config.metadata import LabelReading
from imaganation.config.questions import Question
from imaganation.errors import InputError
from imaganation.files import write_json
from imaganation.labels.answers import has_column, row_answers
from imaganation.labels.files import Named
from imaganation.labels.metadata import Matched
from imaganation.labels.metadata.formats import read_by_file
from imaganation.labels.owners import match_owners
from imaganation.labels.records import origins_in
from imaganation.labels.scales import in_bands, keep_numbers
from imaganation.parquet import read_frame, write_frame
from imaganation.tables import TextTable
from imaganation.votes import OWN, make_votes, write_votes

log = logging.getLogger(__name__)
KIND, VERSION = "labels by file", 1
STEM, MOST_NAMED = r".*/|\.\w+$", 30


def read_own(path: Path, reading: LabelReading) -> TextTable:
    return read_by_file(path, (), reading)


def own_answers(matched: Matched, answers: list[str | None], names: list[str]) -> list[str | None]:
    """The answer for each of the images, which `names` lists."""
    found: list[str | None] = [None] * len(names)
    for row, id in matched.pairs:
        at = int(id[1:])
        if answers[row] and found[at] not in (None, answers[row]):
            raise InputError(
                f"{matched.table.path}, line {matched.table.lines[row]}: a second label for "
                f"{names[at]}. Several raters' answers are votes, for `imaganation import-votes`."
            )
        found[at] = answers[row] or found[at]
    return found


def own_votes(
    path: Path, reading: LabelReading, named: Named, questions: Mapping[str, Question], out: Path
) -> None:
    """Write the table's votes on the only question, or on each one that it has a column for.

    `by-file.parquet` has them with a row for each image of `named`, since two files with the same
    pixels may have different labels.
    """
    images, table, labels = named.table(), read_own(path, reading), {}
    asked = {name: one for name, one in questions.items() if has_column(table, name, one)}
    log.warning("%s", matched := match_owners(table, images, named.sources, reading))
    for name, question in (asked or questions).items():
        answers, said = row_answers(table, name, question, reading.map)
        log.warning("%s", said)
        labels[name] = own_answers(matched, answers, images["path"].tolist())
    pairs = (
        (name, *pair)
        for name, own in labels.items()
        for pair in zip(images["image"], own, strict=True)
    )
    votes = make_votes({(image, name, OWN, OWN, one) for name, image, one in pairs if one})
    keep_numbers(votes, questions, out)
    write_votes(out / "votes.parquet", in_bands(votes, questions).drop_duplicates())
    bands = {n: [one and questions[n].band(one) for one in own] for n, own in labels.items()}
    write_frame(out / "by-file.parquet", pd.DataFrame(bands, dtype="str"), KIND, VERSION)
    lacking = images[pd.DataFrame(labels).isna().all(axis=1)]
    notes = [_unlabelled(own, images) for _, own in lacking.groupby("generator")]
    for note in notes:
        log.warning("%s", note)
    write_json(out / "unlabelled.json", {"format": 1, "notes": notes})


def _unlabelled(own: pd.DataFrame, images: pd.DataFrame) -> str:
    """A photograph's name is private, and so is that of a sample which is named after it."""
    name, stems = own["generator"].iloc[0], images["file"].str.replace(STEM, "", regex=True)
    private = stems.isin(stems[images["role"] == "real"]) & stems.str.contains(r"[^\W\d_]")
    files = own["file"][(own["role"] != "real") & ~private[own.index]][:MOST_NAMED].tolist()
    return (
        f"The table of labels has none for {len(own):,} of the "
        f"{(images['generator'] == name).sum():,} pictures of {name}"
        + f"{', such as' if len(files) < len(own) else ':'} {', '.join(files)}" * bool(files)
        + "."
    )


def with_own_labels(members: pd.DataFrame, by_file: Path) -> pd.DataFrame:
    """With a column `own:QUESTION`, which is filled for the real and generated images."""
    named = members.index[members["role"].isin(["real", "generated"])]
    return members.join(read_frame(by_file, KIND, VERSION).add_prefix("own:").set_axis(named))


def labelled_pictures(
    table: TextTable,
    answers: list[str | None],
    sources: Mapping[str, Sequence[Path]],
    reading: LabelReading,
) -> int:
    """Before any picture is decoded. A table whose rows cannot be placed yet counts as whole."""
    images = pd.DataFrame(
        {"generator": name, "seed": seed, "file": file, "path": f"{name}/{file}"}
        for name, own in sources.items()
        for seed, source in enumerate(own, 1)
        for _, file in origins_in(source)
    )
    with suppress(InputError):
        matched = match_owners(table, images, sources, reading)
        return len({id for row, id in matched.pairs if answers[row]})
    return len(images)
