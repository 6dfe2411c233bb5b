"""A prompt audit's table of members, and the reference's shares under the same prompts."""

from collections.abc import Mapping
from pathlib import Path

import pandas as pd

from imaganation.config.questions import Question
from imaganation.errors import InputError
from imaganation.files import write_json
from imaganation.prompts.reference import prompt_key, read_reference
from imaganation.stats.shift import EXACT

VERSION = 2


def with_prompts(members: pd.DataFrame, question: str, controls: Mapping[str, str]) -> pd.DataFrame:
    """Each prompt is spelt one way, and the pictures of the `controls` are of known class."""
    keys = members["prompt"].map(
        {one: prompt_key(one) for one in members["prompt"].dropna().unique()}
    )
    samples = members["role"] == "generated"
    if lacking := [prompt for prompt in controls if prompt_key(prompt) not in {*keys[samples]}]:
        raise InputError(f"The control '{lacking[0]}' is none of the pictures' prompts.")
    known = keys.where(samples).map({prompt_key(k): v for k, v in controls.items()}).astype("str")
    spelt = members["prompt"].sort_values().groupby(keys).first()
    members = members.assign(prompt=keys.map(spelt), known_answer=known)
    members.loc[known.notna(), ["role", "known_question"]] = "control", question
    return members


def shares_by_prompt(
    table: Path | None, name: str, question: Question, prompts: pd.Series
) -> list[tuple[str | None, list[float], float]]:
    """Each prompt as the pictures spell it, its shares, and the number of people behind them."""
    if table is None:
        return [(None, [1 / len(question.answers)] * len(question.answers), EXACT)]
    spelt = {prompt_key(prompt): prompt for prompt in prompts.dropna().unique()}
    shares = read_reference(table, name, question)
    if not spelt:
        if len(shares) > 1:
            raise InputError(
                f"{table}: has shares for several prompts. Name the column of prompts with --by."
            )
        return [(None, one.shares, one.people or EXACT) for one in shares.values()]
    if not shares.keys() & spelt.keys():
        raise InputError(
            f"{table}: none of its prompts, such as '{next(iter(shares.values())).prompt}', is one "
            f"of the pictures', such as '{next(iter(spelt.values()))}'."
        )
    return [
        (spelt.get(key, one.prompt), one.shares, one.people or EXACT) for key, one in shares.items()
    ]


def write_reference(
    table: Path | None, name: str, question: Question, prompts: pd.Series, out: Path
) -> None:
    write_json(out, {"format": VERSION, "shares": shares_by_prompt(table, name, question, prompts)})
