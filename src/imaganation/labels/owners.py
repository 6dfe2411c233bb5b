"""Whose picture each row of the user's labels is: `1.png` may be in every folder of every model."""

import re
from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from pathlib import Path

import pandas as pd

from imaganation.config.metadata import MetadataSettings
from imaganation.errors import InputError
from imaganation.labels.metadata import FILE_COLUMNS, Matched, NoMatch, match_table
from imaganation.names import PROMPT_COLUMNS, SUBJECT_COLUMNS, parts_of, prompt_key, subject_key
from imaganation.tables import TextTable

MODEL_COLUMNS, SET_COLUMNS = ("model", "generator", "model_name"), ("set", "source")
ANY_REAL = ("real", "train", "training", "original", "photos", "dataset", "reference")
ANY_SAMPLES = ("generated", "fake", "synthetic", "samples", "gen", "gan")
NAME_IT = "write the model as NAME=FOLDER, or give `audit` its `--name`"
Facet = tuple[list[str | None], list[str | None]]
"""What each row and each picture is of. A row that is of none of these pictures has None."""


def match_owners(
    table: TextTable,
    images: pd.DataFrame,
    sources: Mapping[str, Sequence[Path]],
    settings: MetadataSettings,
    *,
    by_prompt: bool = True,
) -> Matched:
    """`images` is a `Named.table`, and `sources` has each generator's folders. An image's id in
    the result is `i` and its place."""
    by_model = _models(table, images, sources)
    facets = [one for one in (by_model, by_prompt and _prompts(table, images)) if one]
    rows, pictures = defaultdict(list), defaultdict(list)
    for at in range(len(table.rows)):
        rows[tuple(of_rows[at] for of_rows, _ in facets)].append(at)
    listed = images[["generator", "seed", "file", "path"]].to_numpy().tolist()
    for at, (name, seed, file, path) in enumerate(listed):
        pictures[tuple(own[at] for _, own in facets)].append((f"i{at}", name, seed, file, path))
    pairs, by, faults = [], "file", []
    for group in (group for group in rows if group in pictures):
        own = rows[group]
        part = replace(
            table, rows=[table.rows[n] for n in own], lines=[table.lines[n] for n in own]
        )
        try:
            matched = _match(part, pictures[group], sources, settings, bool(by_model))
        except NoMatch as error:
            faults.append(error)
        else:
            pairs += [(own[row], id) for row, id in matched.pairs]
            by = matched.by
    if table.rows and not pairs:
        raise faults[0] if faults else NoMatch(f"{table.path}: no row is of these pictures.")
    return Matched(table, by, pairs, {f"i{at}" for at in range(len(images))})


def _match(
    table: TextTable,
    pictures: list[tuple[str, str, int, str, str]],
    sources: Mapping[str, Sequence[Path]],
    settings: MetadataSettings,
    known: bool,
) -> Matched:
    """Where the rows are `known` to be of this model, their paths need not say so."""
    names = {generator for _, generator, *_ in pictures}
    if len(folders := [path for name in names for path in sources.get(name, [Path()] * 2)]) == 1:
        settings = settings.model_copy(update={"folder_name": settings.folder_name or min(names)})
        origins = [(id, file) for id, _, _, file, _ in pictures]
        return match_table(table, origins, folder=folders[0], settings=settings, renamed=known)
    stems = [_stem(path) for path in folders]
    origins = [(id, path) for id, *_, path in pictures]
    for id, generator, seed, file, _ in pictures:
        own = sources.get(generator)
        if own and stems.count(stem := _stem(own[0 if pd.isna(seed) else seed - 1])) == 1:
            origins.append((id, f"{stem}/{file.removeprefix(f'{stem}/')}"))
    try:
        return match_table(table, origins, settings=settings.model_copy(update={"folder_name": ""}))
    except NoMatch as error:
        raise NoMatch(f"{error} If its paths call a model by another name, {NAME_IT}.") from None


def _stem(source: Path) -> str:
    return source.name if source.is_dir() else re.sub(r"(\.tar)?\.\w+$", "", source.name)


def _models(
    table: TextTable, images: pd.DataFrame, sources: Mapping[str, Sequence[Path]]
) -> Facet | None:
    if not (column := table.first_of([*MODEL_COLUMNS, *SET_COLUMNS])):
        return None
    owners = images["generator"].tolist()
    models = sorted({*owners} - {"real"})
    names = [(_bare(name), name) for name in {*owners}]
    folders = [(_bare(_stem(path)), name) for name in {*owners} for path in sources.get(name, [])]
    roles = [(word, "real") for word in ANY_REAL if "real" in owners]
    roles += [(word, name) for word in ANY_SAMPLES for name in models]
    known = _unique(roles) | _unique(folders) | _unique(names)
    cells = [row[column] for row in table.rows]
    meant = {cell: known.get(_bare(cell)) or known.get(_bare(_last(cell))) for cell in {*cells}}
    rows = _resolved(table, cells, meant, _unique(folders) | _unique(names))
    if _names_suffice(table, cells) or (column in SET_COLUMNS and not any(meant.values())):
        return None
    if not {*rows} & {*models} and None in rows:
        others = ", ".join(sorted({c for c, row in zip(cells, rows, strict=True) if not row})[:8])
        raise InputError(
            f"{table.path}: its column '{column}' has {others or 'empty cells'}, and not "
            f"{models[0]}, so its labels are of other pictures. If not, {NAME_IT}."
        )
    return rows, owners


def _prompts(table: TextTable, images: pd.DataFrame) -> Facet | None:
    """In an audit that has no prompts, the column can only name a picture's folder."""
    folders = images["file"].map(lambda file: "".join(file.split("/")[-2:-1]))
    owners = images["prompt"].fillna("") if "prompt" in images else folders
    called = images.filter(["prompt", "wording", "known_as"]).assign(folder=folders)
    pairs = {pair for name in called for pair in zip(called[name].fillna(""), owners, strict=True)}
    exact, loose = (
        _unique((key(word), owner) for word, owner in pairs if word)
        for key in (prompt_key, subject_key)
    )
    unknown = None
    for column in (one for one in (*PROMPT_COLUMNS, *SUBJECT_COLUMNS) if one in table.columns):
        cells = [row[column] for row in table.rows]
        meant = {c: exact.get(prompt_key(c)) or loose.get(subject_key(c)) for c in {*cells}}
        rows = _resolved(table, cells, meant, {_bare(word): one for word, one in exact.items()})
        if _names_suffice(table, cells):
            return None
        if any(rows):
            return rows, owners.tolist()
        unknown = unknown or (column, cells[0])
    if unknown and unknown[0] == "prompt" and "prompt" in images:
        raise InputError(
            f"{table.path}: none of its prompts, such as '{unknown[1][:80]}', is one of the "
            f"pictures', such as '{owners.iloc[0][:80]}'. Correct that column, or rename it."
        )
    return None


def _resolved(
    table: TextTable, cells: list[str], meant: Mapping[str, str | None], known: Mapping[str, str]
) -> list[str | None]:
    """A value that is not known may be another word for a folder in the row's own path."""
    claimed = {*meant.values()}
    in_paths = (
        meant[cell] or next((known[k] for k in map(_bare, parts_of(file)[:-1]) if k in known), "")
        for cell, file in zip(cells, _files(table), strict=True)
    )
    return [
        meant[cell] or (None if found in claimed else found or None)
        for cell, found in zip(cells, in_paths, strict=True)
    ]


def _names_suffice(table: TextTable, cells: list[str]) -> bool:
    """Where each file has a name of its own, and not only a number, the column is not needed."""
    names = [_last(file) for file in _files(table)]
    numbered = all(re.fullmatch(r"\d*(\.\w+)?", name) for name in names)
    alone = len({*zip(names, cells, strict=True)}) == len({*names})
    return alone and not numbered and len({*cells}) > 1


def _files(table: TextTable) -> list[str]:
    column = table.first_of(FILE_COLUMNS)
    return [row[column] if column else "" for row in table.rows]


def _last(path: str) -> str:
    return re.split(r"[/\\]", path)[-1]


def _bare(name: str) -> str:
    return prompt_key(name).replace(" ", "")


def _unique(pairs: Iterable[tuple[str, str]]) -> dict[str, str]:
    """What each word means, unless it means several things."""
    meanings = defaultdict(set)
    for word, meaning in pairs:
        meanings[word].add(meaning)
    return {word: min(own) for word, own in meanings.items() if len(own) == 1}
