"""Laying a second picture of a face over the first."""

import numpy as np
from PIL import Image

from imaganation.tone.view import BETWEEN_EYES, Mask, Placement, View

ROUNDS = 4


def same_frame(first: View, before: Image.Image, after: Image.Image) -> View:
    ratio = after.width / before.width
    return View.of(after, Placement(first.placement.scale * ratio, first.placement.shift * ratio))


def likeness_of(first: View, second: View, head: Mask) -> float:
    """The correlation of the two faces' edges, which a change of tone hardly moves."""
    shared = head & first.inside & second.inside
    if shared.sum() < (head & first.inside).sum() / 2:
        return 0.0
    one, other = (np.array(np.gradient(v.lab[..., 0]))[:, shared].ravel() for v in (first, second))
    return float(one @ other / max(np.linalg.norm(one) * np.linalg.norm(other), 1e-9))


def fitted(first: View, second: View, after: Image.Image, head: Mask) -> View:
    """`second`, nudged for as long as that makes it more like `first` (Lucas and Kanade, 1981).

    Landmarks are off by a pixel or two, which on a shaded cheek is worth a unit of L*.
    """
    for _ in range(ROUNDS):
        shared = head & first.inside & second.inside
        rows, columns = np.nonzero(shared)
        at = columns + 0.5 + 1j * (rows + 0.5) - BETWEEN_EYES
        down, across = np.array(np.gradient(second.lab[..., 0]))[:, shared]
        turned = (across + 1j * down) * at.conj()
        # The last two terms take up the change of tone.
        terms = [turned.real, turned.imag, across, down, first.lab[shared, 0], np.ones(len(at))]
        solved = np.linalg.lstsq(np.transpose(terms), -second.lab[shared, 0], rcond=None)[0]
        turn, move = complex(*solved[:2]), complex(*solved[2:4])
        scale, shift = second.placement.scale, second.placement.shift
        placement = Placement(scale * (1 + turn), shift + scale * (move - turn * BETWEEN_EYES))
        nudged = View.of(after, placement)
        if likeness_of(first, nudged, head) <= likeness_of(first, second, head):
            break
        second = nudged
    return second
