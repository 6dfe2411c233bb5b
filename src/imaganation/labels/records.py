"""Metadata as votes: what a user's table records about some or all of the real images."""

import logging
from collections.abc import Iterator, Mapping, Sequence
from functools import cache
from pathlib import Path

import pandas as pd

from imaganation.config.metadata import DEFAULTS, MetadataSettings
from imaganation.config.questions import Question
from imaganation.errors import InputError
from imaganation.files import write_json
from imaganation.folders import name_in, picture_files
from imaganation.imageset import private_path, read_images, read_index, read_private
from imaganation.imageset.packed import is_packed
from imaganation.imageset.sources import shards_in
from imaganation.labels.metadata import FILE_COLUMNS, Matched, match_table, read_metadata
from imaganation.labels.scales import in_bands, keep_numbers
from imaganation.parquet import read_frame, write_frame
from imaganation.tables import BLANKS, column_name
from imaganation.votes import RECORD, make_votes, write_votes

KIND, VERSION = "groups table", 1
log = logging.getLogger(__name__)


def recorded_answers(matched: Sequence[Matched], questions: Mapping[str, Question]) -> pd.DataFrame:
    """The `id`, `question` and `answer` of every filled cell that describes an image."""
    tables = [one.table for one in matched]
    columns = {name: column_name(q.column) for name, q in questions.items() if q.column}
    for name, column in columns.items():
        if tables and not any(column in table.columns for table in tables):
            raise InputError(
                f"{tables[0].path}: no column named {questions[name].column}, which the question "
                f"'{name}' reads. The header has: {', '.join(tables[0].columns)[:300]}."
            )
    answers: dict[tuple[str, str], tuple[str, str]] = {}
    for table, matches in ((one.table, one.pairs) for one in matched):
        for name, column in columns.items():
            answer_for = cache(questions[name].answer_for)
            for index, id in matches:
                word = table.rows[index].get(column, "")
                answer = answer_for(word)
                if answer is None and word.casefold() in BLANKS:
                    continue
                where = f"{table.path}, line {table.lines[index]}"
                if answer is None:
                    raise unknown_answer(where, word, name, questions[name])
                first, first_where = answers.setdefault((id, name), (answer, where))
                if first != answer:
                    raise InputError(
                        f"{where}: says '{answer}' of an image that is '{first}' in {first_where}."
                    )
    rows = sorted((id, name, answer) for (id, name), (answer, _) in answers.items())
    return pd.DataFrame(rows, columns=["id", "question", "answer"], dtype="str")


def unknown_answer(where: str, word: str, name: str, question: Question) -> InputError:
    numbers = [scale.described] if (scale := question.on_scale) else []
    return InputError(
        f"{where}: '{word[:80]}' is no answer to the question '{name}' "
        f"({', '.join([*numbers, *question.answers, question.unsure])}). "
        f"Correct it, or add it to `questions.{name}.aliases`."
    )


def origins_in(images: Path) -> Iterator[tuple[str, str]]:
    """An id and a name for each image, found without decoding any."""
    if is_packed(images) or (images.is_dir() and shards_in(images)):
        yield from ((entry.id, entry.origin or "") for entry in read_images(images))
        return
    if not images.is_dir():
        private = read_private(images)
        yield from zip(private["id"], private["origin"], strict=True)
        return
    # Files of one size pass for copies of each other here. The study compares their bytes.
    for number, file in enumerate(picture_files(images)):
        yield f"{file.stat().st_size if file.exists() else 0}-{number}", name_in(images, file)


def check_metadata(
    path: Path,
    crawled: Sequence[Path],
    questions: Mapping[str, Question],
    folder: Path | None,
    settings: MetadataSettings,
) -> None:
    """Raise now what `record_votes` would, as far as that can be known before any crop is made."""
    table = read_metadata(path, [one.column for one in questions.values() if one.column], settings)
    if not table.first_of(FILE_COLUMNS) or not all(private_path(one).exists() for one in crawled):
        # Until a site is crawled, any row may turn out to describe one of its images.
        pairs = [(at, str(at)) for at in range(len(table.rows))] if crawled else []
    elif folder and not (folder.is_dir() or is_packed(folder) or private_path(folder).exists()):
        pairs = []
    else:
        known = [
            pair for source in [*crawled, *filter(None, [folder])] for pair in origins_in(source)
        ]
        rows = match_table(table, known, folder=folder, settings=settings).pairs
        pairs = [(row, str(row)) for row, _ in rows]
    recorded_answers([Matched(table, "", pairs, ())], questions)


def record_votes(
    metadata: Sequence[Path],
    real: Path,
    origins: Sequence[Path],
    questions: Mapping[str, Question],
    *,
    votes: Path,
    groups: Path,
    folder: Path | None = None,
    settings: MetadataSettings = DEFAULTS,
) -> None:
    """Write the metadata's votes on the real set, and its answers for all inputs, kept or not.

    `origins` are the sets whose private tables say where each image came from, and `folder` is
    the user's own.
    """
    ids = {id for images in [real, *origins] for id in read_index(images)["id"]}
    columns = {column_name(one.column): one.column for one in questions.values() if one.column}
    matched = []
    for path in metadata:
        # Of several tables, each may answer other questions.
        table = read_metadata(path, [*columns.values()] * (len(metadata) == 1), settings)
        known = (pair for images in origins for pair in origins_in(images))
        matched.append(match_table(table, known, ids=ids, folder=folder, settings=settings))
        log.warning("%s", matched[-1])
    answers = recorded_answers(matched, questions)
    kept = answers.merge(read_index(real)[["id", "sha256"]], on="id")
    if len(answers) and kept.empty:
        raise InputError(f"{metadata[0]}: no row describes an image of the real set.")
    cast = zip(kept["sha256"], kept["question"], kept["answer"], strict=True)
    given = make_votes({(image, q, RECORD, RECORD, answer) for image, q, answer in cast})
    keep_numbers(given, questions, votes.parent)
    write_votes(votes, in_bands(given, questions))
    write_frame(groups, in_bands(answers, questions), KIND, VERSION)
    counts = [{"rows": len(one.table.rows), "unmatched": one.unmatched} for one in matched]
    write_json(votes.with_name("matched.json"), {"format": 1, "tables": counts})


def read_groups(path: Path) -> pd.DataFrame:
    return read_frame(path, KIND, VERSION)
