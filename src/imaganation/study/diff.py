"""Two versions of a study: each finding before and after, and what changed between them."""

import json
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import pandas as pd
import yaml

from imaganation.config.base import in_full, resolved
from imaganation.config.registration import flat
from imaganation.config.root import Config
from imaganation.config.secrets import concealed
from imaganation.engine.chain import some
from imaganation.engine.lineage import Lineage
from imaganation.engine.sharing import WITHHELD
from imaganation.report.formats import fill
from imaganation.report.words import CHANGE
from imaganation.stats.results import read_results
from imaganation.study.versions import inside
from imaganation.votes import read_votes

READ = ("comparison.parquet", "pooled.parquet", "contrasts.parquet", "votes.parquet")


@dataclass
class Version:
    findings: dict[str, str]
    settings: dict[str, Any]
    supplied: dict[str, dict[str, str]]
    """By kind, each file's hash and what it is called."""
    made: dict[str, str]
    """The hash of each crawl and training, by its place."""
    votes: pd.DataFrame
    code: dict[str, str]
    bundled: bool


def read_version(name: str) -> Version:
    with inside(name, lambda file: file.name in READ):
        lineage = Lineage()
        published = {
            name: lineage.plan.maker(path) for name, path in lineage.plan.published.items()
        }
        compared = published["comparison.csv"]
        if lineage.bundled:
            config = yaml.safe_load(Path("config.yaml").read_text())
        else:
            config = in_full(resolved(Config(**published["report.html"].settings["config"])))
        supplied: dict[str, dict[str, str]] = {}
        for kind, files in (item for step in lineage.steps for item in step.supplied.items()):
            supplied.setdefault(kind, {}).update({sha: path for path, sha in files.items()})
        made = {
            step.place: json.dumps(lineage.record(step.folder)["outputs"], sort_keys=True)
            for step in lineage.steps
            if step.place.startswith(("crawls/", "gans/"))
        }
        votes = read_votes(Path(compared.inputs["votes"])) if "votes" in compared.inputs else None
        return Version(
            dict(_findings(read_results(Path(compared.folder)))),
            dict(flat(concealed(config))),
            supplied,
            made,
            pd.DataFrame(columns=["image", "question", "source", "answer"])
            if votes is None
            else votes,
            {step.rule: step.code for step in lineage.steps},
            lineage.bundled,
        )


def _findings(tables: dict[str, pd.DataFrame]) -> Iterator[tuple[str, str]]:
    for row in tables["comparison"].query("headline").to_dict("records"):
        names = [row["generator"], row.get("prompt"), row["question"], row["class"]]
        outcome = row["verdict"] if row["minority"] else row.get("change")
        text = f"{outcome if pd.notna(outcome) else 'no verdict'}"
        if pd.notna(row["difference"]) and outcome != "withheld":
            text += fill(", {real_share:pct} to {generated_share:pct}, " + CHANGE, row)
        yield ", ".join(filter(pd.notna, names)), text + fill(", by {source}  [{row}]", row)
    for row in tables["contrasts"].to_dict("records") if "contrasts" in tables else []:
        names = [
            fill("{generator} against {other}", row),
            row["prompt"],
            row["question"],
            row["class"],
        ]
        text = "{change}" + f", {CHANGE}" * bool(pd.notna(row["difference"])) + "  [{row}]"
        yield ", ".join(filter(pd.notna, names)), fill(text, row)
    for row in (
        tables["pooled"].dropna(subset="measure").to_dict("records") if "pooled" in tables else []
    ):
        names = [row[name] for name in ("generator", "other", "question", "measure", "class")]
        text = ("{verdict}" if pd.notna(row["verdict"]) else "{change}") + f", {CHANGE}" * bool(
            pd.notna(row["difference"])
        )
        yield ", ".join(filter(pd.notna, names)), fill(text + "  [{row}]", row)


def differences(old: Version, new: Version) -> dict[str, list[str]]:
    """Lines under their headings."""
    findings = []
    for name in old.findings | new.findings:
        before, after = (one.findings.get(name, "none") for one in (old, new))
        same = [f"{name}: unchanged, {after}"]
        findings += same if before == after else [name, f"  before: {before}", f"  after:  {after}"]
    settings = [
        f"{key}: {json.dumps(then, ensure_ascii=False)} → {json.dumps(now, ensure_ascii=False)}"
        for key in sorted(old.settings | new.settings)
        if (then := old.settings.get(key)) != (now := new.settings.get(key))
        and WITHHELD not in f"{key}{then}{now}"
    ]
    made = [
        place
        + (" is new" if place not in old.made else " changed" if place in new.made else " is gone")
        for place in sorted(old.made | new.made)
        if old.made.get(place) != new.made.get(place)
    ]
    code = sorted(rule for rule in old.code.keys() & new.code if old.code[rule] != new.code[rule])
    return {
        "Findings": findings,
        "Settings": settings,
        "Inputs": list(_inputs(old, new)),
        "Crawls and trainings": made,
        "Votes and labels": list(_votes(old, new)),
        "Code": [f"changed for {some(code)}"] * bool(code),
    }


def _inputs(old: Version, new: Version) -> Iterator[str]:
    for kind in sorted(old.supplied | new.supplied):
        then, now = (one.supplied.get(kind, {}) for one in (old, new))
        gone, come = (
            {a[sha] for sha in a.keys() - b.keys()} for a, b in [(then, now), (now, then)]
        )
        if (gone or come) and (old.bundled or new.bundled):
            yield f"{kind}: {len(gone)} of its files gave way to {len(come)} others"
            continue
        for names, what in (gone & come, "changed"), (come - gone, "new"), (gone - come, "gone"):
            yield from [f"{kind}, {what}: {some(sorted(names))}"] * bool(names)


def _votes(old: Version, new: Version) -> Iterator[str]:
    """A bundle has other names for the images, so only its counts match a study's."""
    names = ["question", "source", "answer"] + ["image"] * (old.bundled == new.bundled)
    then, now = (one.votes.value_counts(names) for one in (old, new))
    for (question, source), gap in now.sub(then, fill_value=0).groupby(["question", "source"]):
        if gap.any():
            added, removed = gap.clip(lower=0).sum(), -gap.clip(upper=0).sum()
            yield f"{question}, {source}: {added:z,.0f} added, {removed:z,.0f} gone"
