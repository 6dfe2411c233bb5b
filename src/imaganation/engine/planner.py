"""From a config to the steps of its study, each with its key."""

import json
from collections.abc import Mapping
from functools import cache
from pathlib import Path
from typing import Any

from imaganation.config.base import in_full, keyed
from imaganation.config.root import Config
from imaganation.engine.code import code_hash
from imaganation.engine.declare import DECLARED, Declaration
from imaganation.engine.hashes import Hashes
from imaganation.engine.plan import Cost, Plan, Step
from imaganation.errors import InputError
from imaganation.folders import image_files

# The kinds of supplied path that hold images.
PICTURES = ("folder", "pictures", "images", "before", "after")
PACKED = (".zip", ".tar", ".tgz", ".gz", ".npz", ".npy", ".parquet")


class Planner:
    def __init__(self, config: Config, frozen: Mapping[Path, str] | None = None) -> None:
        """`frozen` has the hashes of files that may have changed since a run copied them."""
        self.config, self.plan, self.hashes = config, Plan(), Hashes()
        self._code = cache(lambda rule: code_hash(DECLARED[rule].run, self.hashes))
        self._content = cache(lambda path: (frozen or {}).get(path) or self.hashes.of(path))
        self._count = cache(images_in)
        self._single: dict[str, Step] = {}

    def add(self, declared: Declaration[...], /, *arguments: Any, **keywords: Any) -> Step:
        rule, single = declared.rule, not (arguments or keywords)
        if single and rule in self._single:
            return self._single[rule]
        given = declared.plan(self, *arguments, **keywords)
        slices = {name: keyed(value) for name, value in given.settings.items()}
        step = Step(
            rule=rule,
            place=declared.place.format_map(given.at),
            version=str(given.version or declared.version or self._code(rule)),
            # Like a default setting, an empty slice or input is left out: adding one to a stage
            # in a later release must change no key.
            keyed={name: value for name, value in slices.items() if value not in ({}, None)},
            settings=_in_order(in_full(given.settings)),
            inputs=_in_order({name: value for name, value in given.inputs.items() if value}),
            supplied={
                kind: {str(path): self._content(path) for path in paths}
                for kind, paths in given.supplied.items()
            },
            code=self._code(rule),
        )
        self.plan.steps[step.key] = step
        own = [path for kind in PICTURES for path in given.supplied.get(kind, [])]
        size = given.size or sum(map(self._count, own)) or self.size_of(*step.needs())
        self.plan.costs[step.key] = Cost(size, size * (given.pace or declared.pace))
        for name, output in declared.published.items():
            self.plan.published[name.format_map(given.at)] = step / output.format_map(given.at)
        if single:
            self._single[rule] = step
        return step

    def size_of(self, *paths: str) -> int:
        """About how many images lie behind these results."""
        makers = {maker.key: maker for maker in map(self.plan.maker, paths)}
        sizes = {key: self.plan.costs[key].images for key in makers}
        sets = (key for key, one in makers.items() if one.place.startswith(("crawls/", "images/")))
        return max(sum(map(sizes.__getitem__, sets)), *sizes.values(), 0)


def images_in(source: Path) -> int:
    """About how many a folder or archive holds. An archive is taken to hold small ones."""
    files = image_files(source) if source.is_dir() else [source]
    packed = [file for file in files if file.suffix.lower() in PACKED and file.exists()]
    return len(files) + sum(file.stat().st_size // 10_000 for file in packed)


def make_plan(config: Config, frozen: Mapping[Path, str] | None = None) -> Plan:
    planner = Planner(config, frozen)
    for declared in DECLARED.values():
        if declared.when and declared.when(config):
            declared(planner)
    planner.hashes.save()
    return planner.plan


def _in_order(value: dict[str, Any]) -> dict[str, Any]:
    """The order of a config's keys is in no key, so no job may see it."""
    return dict(json.loads(json.dumps(value, sort_keys=True)))


def user_path(key: str, name: str | None, kind: str = "file") -> list[Path]:
    """What the setting `key` names, if anything. `kind` is a file, a folder, or either."""
    if not name:
        return []
    path = Path(name).expanduser()
    if not (("file" in kind and path.is_file()) or ("folder" in kind and path.is_dir())):
        raise InputError(f"{key}: there is no {kind} {path}.")
    return [path]
