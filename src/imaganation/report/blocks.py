"""What a page is made of. All text is plain text: the page escapes it."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import TYPE_CHECKING

import pandas as pd
from PIL import Image

if TYPE_CHECKING:
    from altair import TopLevelMixin


@dataclass(frozen=True)
class Heading:
    text: str


@dataclass(frozen=True)
class Note:
    """A warning that the reader must not miss."""

    text: str


@dataclass(frozen=True)
class Bullets:
    items: Sequence[str]


@dataclass(frozen=True)
class Terms:
    """Words, each with its definition."""

    definitions: Mapping[str, str]


@dataclass(frozen=True)
class Finding:
    """A result in a sentence, with the ids of the table rows that its numbers come from.

    `brief` is shown beside it, each line under its label, and `details` are folded away.
    """

    title: str
    verdict: str
    text: str
    details: Sequence[str] = ()
    rows: Sequence[str] = ()
    brief: Mapping[str, str] = field(default_factory=dict)
    mentions: Mapping[str, Sequence[str]] = field(default_factory=dict)
    """The verdicts that a line of `brief` names, by that line's label."""
    meaning: str = ""
    """What its verdict means. `glossary.explained` fills this in."""


@dataclass(frozen=True)
class Figure:
    """An Altair chart, saved under `name`. Up to 420 pixels wide, it can be read on a phone."""

    name: str
    caption: str
    chart: "TopLevelMixin"
    of_study: bool = True
    """False for another study's numbers, which are not marked as drawn."""


@dataclass(frozen=True)
class Picture:
    name: str
    caption: str
    image: Image.Image


@dataclass(frozen=True)
class Table:
    """A table, saved under `name` as CSV with every column and digit of `frame`.

    `columns` maps each heading of the page and the LaTeX file to a template over a row, such as
    `"{share:pct} ({low:pct} to {high:pct})"`; `formats.py` has the formats. Without it, every
    column is shown. A `folded` table is closed until the reader opens it; an empty one is left out.
    """

    name: str
    caption: str
    frame: pd.DataFrame
    columns: Mapping[str, str] = field(default_factory=dict)
    folded: bool = False
    of_study: bool = True


Block = str | Heading | Note | Bullets | Terms | Finding | Figure | Picture | Table


@dataclass(frozen=True)
class Section:
    """A titled part of a page. A string is a paragraph; adjacent figures sit side by side."""

    title: str
    blocks: Sequence[Block]
    folded: bool = False
