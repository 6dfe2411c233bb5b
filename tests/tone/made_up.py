"""Pairs tables whose truth is known, made without a picture."""

import numpy as np
import pandas as pd

from imaganation.tone.pairs import CURVE_COLUMNS, LEVELS, unmeasured


def pairs(skin=lambda true: 0, picture=lambda level: 0, *, seed=0, count=60, noise=0.3, light=0):
    """Faces of true L* 35 to 85. `picture` changes every pixel, and `skin` the face alone.

    `noise` is each patch's own error. `light` is one that all of a face's patches share.
    """
    rng = np.random.default_rng(seed)
    true = rng.uniform(35, 85, count)
    table = pd.DataFrame([unmeasured("measured").row] * count).assign(pair=range(count), seed=0)
    for side, level in (("before", true), ("after", true + skin(true) + picture(true))):
        lit = level + rng.normal(0, light, count)
        for patch in ("lightness", "reference"):
            table[f"{side}_{patch}"] = lit + rng.normal(0, noise, count)
    change = table["after_lightness"] - table["before_lightness"]
    table[CURVE_COLUMNS] = picture(np.array(LEVELS)) + rng.normal(0, 0.3, (count, len(LEVELS)))
    return table.assign(
        delta_lightness=change,
        delta_picture=table[CURVE_COLUMNS].mean(axis=1),
        delta_hue=0.0,
        shade_change=np.select([change > 3, change < -3], ["lighter", "darker"], "same"),
    )


def over_seeds(*tables):
    return pd.concat([table.assign(seed=seed) for seed, table in enumerate(tables, 1)])
