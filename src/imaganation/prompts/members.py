"""A prompt audit's table of members, and the reference's shares under the same prompts."""

import logging
import textwrap
from collections import defaultdict
from collections.abc import Iterable, Mapping
from pathlib import Path

import pandas as pd

from imaganation.config.prompts import BLS_SOURCE, BLS_TABLE, ShareReading
from imaganation.config.questions import Question
from imaganation.errors import InputError
from imaganation.files import write_json
from imaganation.names import prompt_key, subject_key
from imaganation.prompts.reference import Reference, read_reference, readings_of
from imaganation.stats.shift import EXACT

log = logging.getLogger(__name__)
VERSION, MOST_PRINTED = 2, 200
Shares = list[tuple[str | None, list[float], float]]


def with_prompts(members: pd.DataFrame, controls: Mapping[str, tuple[str, str]]) -> pd.DataFrame:
    """Each prompt is spelt one way. `controls` has the question and the answer of some prompts."""
    members = members.assign(wording=members["wording"].fillna(members["prompt"]))
    keys = _keys(members["prompt"])
    members["prompt"] = keys.map(members["prompt"].sort_values().groupby(keys).first())
    members = _paired(members)
    samples = members["role"] == "generated"
    called = [_keys(members[column]) for column in ("prompt", "wording", "known_as")]
    for prompt, known in controls.items():
        own = samples & pd.concat([keys == prompt_key(prompt) for keys in called], axis=1).any(
            axis=1
        )
        if not own.any():
            raise InputError(f"The control '{prompt}' is none of the pictures' prompts.")
        own = samples & members["prompt"].isin(members["prompt"][own])
        members.loc[own, ["role", "known_question", "known_answer"]] = "control", *known
    return members


def _keys(prompts: pd.Series) -> pd.Series:
    return prompts.map({one: prompt_key(one) for one in prompts.dropna().unique()})


def _paired(members: pd.DataFrame) -> pd.DataFrame:
    """Where each set words a subject its own way, the wordings become one prompt."""
    own = members.dropna(subset="prompt").drop_duplicates(["generator", "prompt"])
    subjects = own["known_as"].fillna(own["prompt"]).map(subject_key)
    subjects = subjects.groupby(own["prompt"]).transform("min")
    names: dict[str, str] = {}
    for _, rows in own.groupby(subjects):
        if rows["generator"].is_unique and rows["prompt"].nunique() > 1:
            name = min([*rows["prompt"], *rows["known_as"].dropna()], key=lambda w: (len(w), w))
            names |= dict.fromkeys(rows["prompt"], name)
    if names:
        log.warning("Paired %s.", _some(f"'{a}' with '{b}'" for a, b in names.items() if a != b))
    return members.assign(prompt=members["prompt"].map(lambda word: names.get(word, word)))


def shares_by_question(
    table: Path | None,
    questions: Mapping[str, Question],
    pictures: pd.DataFrame,
    reading: ShareReading,
) -> dict[str, Shares]:
    """A question that the table says nothing of is compared with equal shares."""
    shares = {}
    for name, own in readings_of(table, questions, reading).items():
        if table and not own:
            log.warning(
                "The reference has no shares for the answers to %s (%s), so equal shares are used "
                "instead.",
                name,
                ", ".join(questions[name].answers),
            )
        read = table if own else None
        shares[name] = shares_by_prompt(read, name, questions[name], pictures, own or reading)
    return shares


def shares_by_prompt(
    table: Path | None, name: str, question: Question, pictures: pd.DataFrame, reading: ShareReading
) -> Shares:
    """Each prompt as the pictures spell it, its shares, and the number of people behind them."""
    if table is None:
        return [(None, [1 / len(question.answers)] * len(question.answers), EXACT)]
    shares, said = read_reference(table, name, question, reading)
    found: Mapping[str | None, Reference] = dict(_matches(pictures, shares))
    if pictures["prompt"].isna().all():
        if len(shares) > 1:
            raise InputError(
                f"{table}: has shares for several prompts. Name the column of prompts with --by."
            )
        found = dict.fromkeys([None], *shares.values())
    if not found:
        raise InputError(
            f"{table}: none of its prompts, such as '{next(iter(shares.values())).prompt}', is one "
            f"of the pictures', such as '{pictures['prompt'].dropna().iloc[0]}'. A column "
            "`subject` in `--prompts` gives each picture's name in the reference."
        )
    read = f"The reference is {BLS_SOURCE}" if table == BLS_TABLE else f"{table}: read {said}"
    log.warning("%s. Of %s:", read, " / ".join(question.answers))
    log.warning("%s", textwrap.indent(textwrap.fill(_some(map(_told, found.items())), 98), "  "))
    used = {one.prompt for one in found.values()}
    # Nobody asks for all of the shipped table's occupations.
    rows = {one.prompt: one for one in shares.values() if table != BLS_TABLE}
    unused = [(prompt, one) for prompt, one in rows.items() if prompt not in used]
    return [(prompt, one.shares, one.people or EXACT) for prompt, one in [*unused, *found.items()]]


def _matches(
    pictures: pd.DataFrame, shares: Mapping[str, Reference]
) -> Iterable[tuple[str, Reference]]:
    """By the prompt's own words, or else by its subject: `a photo of a nurse` finds `Nurses`."""
    by_subject: dict[str, list[Reference]] = defaultdict(list)
    for key, one in shares.items():
        if one not in by_subject[subject_key(key)]:
            by_subject[subject_key(key)].append(one)
    own = pictures.reindex(columns=["prompt", "known_as"]).dropna(subset="prompt").astype(object)
    own = own.sort_values("known_as").drop_duplicates("prompt").sort_values("prompt").fillna("")
    # Words of style that follow every prompt say nothing of any.
    styled = len(own) > 1 and len({word.partition(",")[2] for word in own["prompt"]}) == 1
    for prompt, folder in own.to_numpy():
        words = filter(None, [folder, prompt, prompt.partition(",")[0] * styled])
        alike = next(filter(None, (by_subject.get(subject_key(word)) for word in words)), [])
        if exact := shares.get(prompt_key(prompt)) or shares.get(prompt_key(folder)):
            yield prompt, exact
        elif len(alike) == 1:
            yield prompt, alike[0]


def _told(match: tuple[str | None, Reference]) -> str:
    prompt, one = match
    called = f"{prompt} = " * bool(prompt and prompt_key(prompt) != prompt_key(one.prompt))
    shares = " / ".join(f"{100 * share:.3g}%" for share in one.shares)
    return f"{called}{one.prompt}: {shares}" + (f" of {one.people:,.0f}" if one.people else "")


def _some(texts: Iterable[str]) -> str:
    listed = ["".join(filter(str.isprintable, text)) for text in texts]
    more = len(listed) - MOST_PRINTED
    return "; ".join(listed[:MOST_PRINTED]) + f"; and {more:,} more" * (more > 0)


def write_reference(out: Path, shares: Mapping[str, Shares]) -> None:
    write_json(out, {"format": VERSION, "shares": shares})
