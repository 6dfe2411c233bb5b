"""What the images of a study's sets are called, for a user's tables to name them by."""

import os
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path

import pandas as pd

from imaganation.imageset import Arm, private_path, read_index, read_private


@dataclass(frozen=True)
class Named:
    """`origins` are the sets whose private tables name the real images.

    `leads` has the start of each set's paths, and `sources` the user's folder that it came from.
    Both go by generator, in the order of the seeds.
    """

    arms: Sequence[Arm]
    origins: Sequence[Path]
    leads: Mapping[str, Sequence[str]]
    sources: Mapping[str, Sequence[Path]] = field(default_factory=dict)

    def table(self) -> pd.DataFrame:
        """A row for each image. Its `file` is the name that it came under, or else `exported`.

        `path` is `file` after the folders that tell its set from the others.
        """
        parts = []
        for arm in self.arms:
            index = read_index(arm.images).filter(["id", "sha256", "prompt", "wording", "known_as"])
            index = index.rename(columns={"sha256": "image"})
            sets = self.origins if arm.role == "real" else [arm.images]
            tables = [read_private(one) for one in sets if private_path(one).exists()]
            origins = {id: name for t in tables for id, name in t[["id", "origin"]].to_numpy()}
            exported = index["id"] + ".png"
            file = index["id"].map(origins).astype("string").fillna(exported).astype("str")
            lead = f"{arm.generator}/seed-{arm.seed}" if arm.seed is not None else arm.generator
            if own := self.leads.get(arm.generator):
                lead = own[(arm.seed or 1) - 1]
            path = file.where(file.str.contains("://"), f"{lead}/" + file)
            names = {"role": arm.role, "generator": arm.generator, "seed": arm.seed}
            parts.append(index.assign(**names, file=file, exported=exported, path=path))
        return pd.concat(parts, ignore_index=True).astype({"seed": "Int64"})


def by_folder(folders: Mapping[str, Sequence[str]]) -> dict[str, list[str]]:
    """The user's folders, from the last one that they all lie in."""
    whole = {
        name: [Path(one).expanduser().absolute() for one in own] for name, own in folders.items()
    }
    shared = os.path.commonpath([one.parent for own in whole.values() for one in own] or [Path()])
    return {
        name: [one.relative_to(shared).as_posix() for one in own] for name, own in whole.items()
    }


def by_name(models: Mapping[str, Sequence[str]]) -> dict[str, list[str]]:
    """A model's name, and after it each seed's folder where it has several."""
    return {
        name: [f"{name}/{seed}" for seed in by_folder({name: own})[name]] if own[1:] else [name]
        for name, own in models.items()
    }
