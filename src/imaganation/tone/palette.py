"""A chart of named skin shades."""

import re
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

import numpy as np
from numpy.typing import ArrayLike

from imaganation.config.scales import MONK_COLOURS
from imaganation.errors import InputError
from imaganation.tables import read_table
from imaganation.tone.colour import Floats, to_lab

MAX_SHADES = 1000
HEX_COLUMNS = ("hex", "colour", "color")
NAME_COLUMNS = ("name", "shade")


@dataclass(frozen=True)
class Palette:
    names: tuple[str, ...]
    colours: tuple[str, ...]
    """Six hexadecimal digits each."""

    @cached_property
    def rgb(self) -> Floats:
        return np.array([list(bytes.fromhex(colour)) for colour in self.colours], float)

    @cached_property
    def lab(self) -> Floats:
        return to_lab(self.rgb)

    @cached_property
    def lightness(self) -> Floats:
        """Charts are not always in order of lightness, and Monk's is not: compare by this."""
        return self.lab[:, 0]

    def nearest(self, rgb: ArrayLike) -> int:
        """The shade at the least Euclidean distance in RGB, as in the paper."""
        return int(np.linalg.norm(self.rgb - np.asarray(rgb), axis=1).argmin())


MONK = Palette(tuple(f"Monk {number}" for number in range(1, 11)), MONK_COLOURS)


def read_palette(path: str | Path | None) -> Palette:
    """The shades of a CSV with a `hex` column, or `r`, `g` and `b`. No path means Monk's scale."""
    if path is None:
        return MONK
    table = read_table(Path(path), [(*HEX_COLUMNS, "r", "red")])
    channels = [table.first_of([name[0], name]) for name in ("red", "green", "blue")]
    # "colour" may hold a name where there are channels too.
    choices = [[table.first_of(["hex"])], channels, [table.first_of(HEX_COLUMNS)]]
    columns = next(([str(name) for name in names] for names in choices if all(names)), None)
    if columns is None:
        raise InputError(f"{path}: needs a column named hex, or all three of r, g and b.")
    if not 2 <= len(table.rows) <= MAX_SHADES:
        raise InputError(f"{path}: has {len(table.rows)} shades, and needs 2 to {MAX_SHADES}.")
    named = table.first_of(NAME_COLUMNS)
    shades: dict[str, str] = {}
    for number, (where, row) in enumerate(table.placed_rows(), 1):
        name = row[named] if named and row[named] else f"Shade {number}"
        if name in shades:
            raise InputError(f"{where}: the shade '{name}' is listed twice.")
        cells = [row[column] for column in columns]
        shades[name] = _hex(cells[0], where) if len(cells) == 1 else _rgb(cells, where)
    if all(max(bytes.fromhex(colour)) <= 1 for colour in shades.values()):
        raise InputError(f"{path}: every shade is black. Give r, g and b from 0 to 255.")
    return Palette(tuple(shades), tuple(shades.values()))


def _hex(cell: str, where: str) -> str:
    # No short form: a spreadsheet that drops leading zeros would turn into another colour.
    found = re.fullmatch(r"(?:#|0x)?([0-9a-f]{6})", cell.lower())
    if not found:
        raise InputError(f"{where}: '{cell}' is not a colour. Write six digits, as in #a07e56.")
    return found[1]


def _rgb(cells: list[str], where: str) -> str:
    values = []
    for cell in cells:
        found = re.fullmatch(r"\+?([0-9]{1,3})(?:[.,]0{1,2})?", cell)
        if not found or int(found[1]) > 255:
            raise InputError(f"{where}: '{cell}' is not a whole number from 0 to 255.")
        values.append(int(found[1]))
    return bytes(values).hex()
