"""Which prompt each picture of a model is of. Paths are asked only where nothing else says."""

import re
from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

import pandas as pd

from imaganation.config.prompts import PromptReading
from imaganation.errors import InputError
from imaganation.imageset import Entry, read_images
from imaganation.labels.metadata import NoMatch, match_table
from imaganation.labels.metadata.described import described
from imaganation.labels.metadata.formats import name_pattern, read_by_file
from imaganation.labels.metadata.nested import Record
from imaganation.labels.owners import match_owners
from imaganation.labels.records import origins_in
from imaganation.names import (
    EXTENSIONS,
    PROMPT_COLUMNS,
    SPLIT,
    SUBJECT_COLUMNS,
    prompt_key,
    subject_key,
)
from imaganation.prompts.embedded import embedded_prompt, prompt_in
from imaganation.tables import BLANKS, column_name

EMBEDDED, FOLDER, NAME = "embedded", "folder", "name"
PLACES = {
    EMBEDDED: "the text in the pictures' files",
    FOLDER: "the folders' names",
    NAME: "the files' names",
}
# DiffusionDB calls the prompt `p`.
COLUMNS = (*PROMPT_COLUMNS, "p", EMBEDDED, "caption", "text", *SUBJECT_COLUMNS)
OPTION = "`--prompt-from {}` (in a study, `prompts.prompt_from`)"
# Folders and files that say how the pictures were made or are kept, and not what they show.
FILING = re.compile(
    r"[\W\d_]*(t\d[\W\d_]*)?|[0-9a-f-]{8,}|(txt2img|img2img|default|comfyui|grids?|generated"
    r"|(seed|part|shard|chunk|batch|run|epoch|step|iter|rank|gpu|sample|output|out|result|image"
    r"|img|picture|pic|photo|generation|gen|data|file|download)s?)([\W\d_]*(images?|samples?))?"
    r"[\W\d_]*"
)
# After a prompt, a file's name has a number, a seed, a time or a hash.
NUMBERING = re.compile(r"([-_ .(]+(seed|s|st|g|img|image|sample)?\d[\d.]*\)?)+$|\d+$|^\d+[-_ .]+")
ROW = re.compile(r"#\d+$")
NEARLY_ALL = 0.8


class Prompt(NamedTuple):
    """`prompt` is the subject where one is given, and `wording` is then the prompt as typed.
    `known_as` is the picture's folder, if that is named after its prompt."""

    prompt: str
    wording: str | None = None
    known_as: str | None = None


def find_prompts(
    source: Path, table: Path | None, model: str, reading: PromptReading
) -> tuple[dict[str, Prompt], list[str]]:
    """Each picture's prompt by its id, and where they were taken from."""
    chosen = column_name(reading.prompt_from or "")
    if table or chosen in (FOLDER, NAME) or reading.name_pattern:
        pictures = [(one.id, one.origin or one.id, Record()) for one in read_images(source)]
    else:
        pictures = described(source, "label", _embedded)
    names = {id: origin for id, origin, _ in pictures}
    fields = _listed(source, names, table, model, reading) or {id: own for id, _, own in pictures}
    folders = _folders(names)
    if reading.name_pattern:
        fits = name_pattern(reading.name_pattern).fullmatch
        fields = {id: found.groupdict() for id, name in names.items() if (found := fits(name))}
    by_path = {FOLDER: _folders(names, bool(chosen)), NAME: _files(names)}
    if chosen in by_path and not (table or reading.name_pattern):
        words, taken = by_path[chosen], [PLACES[chosen]]
    else:
        words, taken = _stated(fields, chosen)
        if not (table or chosen or reading.name_pattern):
            _refuse_doubt(source, words, folders, taken)
            spoken = {folders.get(id) for id in words}
            rest = {id: folder for id, folder in folders.items() if folder not in spoken}
            words, taken = words | rest, taken + [PLACES[FOLDER]] * bool(rest)
            if not words and 1 < 2 * len({*by_path[NAME].values()}) <= len(by_path[NAME]):
                words, taken = by_path[NAME], [PLACES[NAME]]
    if not words:
        has = ", ".join(dict.fromkeys(name for own in fields.values() for name in own))[:300]
        raise InputError(
            f"{table or source}: nothing says which prompt each picture is of, such as "
            f"'{next(iter(names.values()), '')}'. Give it a subfolder for each prompt, a table "
            "with `--prompts`, or a pattern such as `--name-pattern '{prompt}_*'`. "
            f"{OPTION.format('COLUMN')} takes `folder`, or a column{f' among: {has}' * bool(has)}."
        )
    return _with_subjects(words, fields if not chosen else {}, folders), taken


def needs_prompts(source: Path) -> bool:
    """Whether a table may give them. It cannot where shards use one name for several pictures."""
    names = dict(origins_in(source))
    return not _folders(names) and len({*names.values()}) == len(names)


def _embedded(entry: Entry) -> Record:
    return {EMBEDDED: prompt} if (prompt := embedded_prompt(entry.data)) else {}


def _listed(
    source: Path, names: Mapping[str, str], path: Path | None, model: str, reading: PromptReading
) -> dict[str, Record]:
    """Each picture's row of the table, which names it or else its folder."""
    if not path:
        return {}
    table, ids = read_by_file(path, (), reading, label="prompt"), list(names)
    images = pd.DataFrame({"file": [*names.values()], "generator": model, "seed": 1})
    images["path"] = images["file"]
    try:
        matched = match_owners(table, images, {model: [source]}, reading, by_prompt=False)
        pairs = [(row, ids[int(id[1:])]) for row, id in matched.pairs]
    except NoMatch:
        inside, pairs = defaultdict(list), []
        for id, name in names.items():
            inside[name.partition("/")[0] if "/" in name else ""].append(id)
        tops = list(inside)
        with suppress(InputError):
            origins = [(str(at), top) for at, top in enumerate(tops)]
            matched = match_table(table, origins, settings=reading)
            pairs = [(row, id) for row, top in matched.pairs for id in inside[tops[int(top)]]]
        if not pairs:
            raise
    rows: dict[str, Record] = {}
    for at, id in pairs:
        both = {"first": rows.setdefault(id, table.rows[at]), "second": table.rows[at]}
        if len({*_stated(both, column_name(reading.prompt_from or ""))[0].values()}) > 1:
            raise InputError(f"{path}, line {table.lines[at]}: a second prompt for {names[id]}.")
    return rows


def _stated(fields: Mapping[str, Record], chosen: str) -> tuple[dict[str, str], list[str]]:
    """For each picture, the first of the columns that it has."""
    present = dict.fromkeys(name for own in fields.values() for name in own)
    nested = [name for name in present if name.rpartition(".")[2] in PROMPT_COLUMNS]
    columns = [chosen] if chosen else [*dict.fromkeys([*COLUMNS[:1], *nested, *COLUMNS])]
    words, used = {}, Counter[str]()
    for id, own in fields.items():
        for column in (name for name in columns if name in own):
            word = prompt_in(own[column]) if column == "caption" else own[column].strip()
            if word.casefold() not in BLANKS and (chosen or re.search(r"[^\W\de]", word)):
                words[id] = word
                used[PLACES.get(column, f"'{column}'")] += 1
                break
    return words, list(used)


def _folders(names: Mapping[str, str], every: bool = False) -> dict[str, str]:
    """Less the folders that all pictures share, and those that only file them."""

    def telling(folders: Sequence[str]) -> tuple[str, ...]:
        own = (f for f in folders if not (FILING.fullmatch(f.casefold()) or _is_split(f)))
        return tuple(own) or tuple(folders) * every

    parents = {id: name.rpartition("/")[0] for id, name in names.items()}
    paths = {parent: telling(parent.split("/")) for parent in {*parents.values()} - {""}}
    paths = {parent: path for parent, path in paths.items() if path}
    while len({path[0] for path in paths.values()}) == 1 and min(map(len, paths.values())) > 1:
        paths = {parent: path[1:] for parent, path in paths.items()}
    return {id: "/".join(paths[parent]) for id, parent in parents.items() if parent in paths}


def _is_split(folder: str) -> bool:
    """`a person on a train` is none."""
    return bool(SPLIT.fullmatch(folder.casefold())) and len(re.findall(r"[^\W\d_]+", folder)) < 3


def _files(names: Mapping[str, str]) -> dict[str, str]:
    stems = {id: name.rpartition("/")[2] for id, name in names.items() if not ROW.search(name)}
    bare = {
        id: NUMBERING.sub("", EXTENSIONS.sub("", stem.casefold())) for id, stem in stems.items()
    }
    return {
        id: stem.replace("_", " ")
        for id, stem in bare.items()
        if len(stem.encode()) > 2 and not FILING.fullmatch(stem)
    }


def _refuse_doubt(
    source: Path, words: Mapping[str, str], folders: Mapping[str, str], taken: list[str]
) -> None:
    """Captions that a model wrote afterwards, and a template that was never filled, look so."""
    prompts, places = len({*words.values()}), len({folders.get(id) for id in words} - {None})
    if places > 1 and (prompts == 1 or NEARLY_ALL * len(words) < prompts >= 2 * places):
        column = next((name for name in PLACES if PLACES[name] == taken[0]), taken[0].strip("'"))
        raise InputError(
            f"{source}: it is unclear where the prompts are. According to {taken[0]}, the "
            f"{len(words):,} pictures have {prompts:,} prompts, but they are in {places:,} "
            f"folders. Choose with `--prompt-from {column}` or {OPTION.format(FOLDER)}."
        )


def _with_subjects(
    words: Mapping[str, str], fields: Mapping[str, Record], folders: Mapping[str, str]
) -> dict[str, Prompt]:
    pairs = {(word, folders.get(id)) for id, word in words.items()}
    prompts, places = (Counter(pair[side] for pair in pairs) for side in (0, 1))
    known_as = {
        word: folder
        for word, folder in pairs
        if folder and prompts[word] == places[folder] == 1 and word != folder
        if f" {subject_key(folder)}" in f" {prompt_key(word)}"
    }
    return {
        id: Prompt(subject, word)
        if (subject := fields.get(id, {}).get("subject")) and subject != word
        else Prompt(word, None, known_as.get(word))
        for id, word in words.items()
    }
