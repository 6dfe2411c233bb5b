"""Drawn faces, and known changes to them."""

from functools import cache

from benchmarks.tone import Portrait
from imaganation.demo.portraits import draw_portrait


@cache
def portrait(seed=0, skin="darker"):
    return Portrait(draw_portrait(seed, hair="short", skin=skin))


def mixed(count):
    return [portrait(seed, ("darker", "lighter")[seed % 2]) for seed in range(count)]
