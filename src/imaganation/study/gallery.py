"""A private page of a study's pictures by label, so that labels which are noise get noticed."""

import io
import json
from base64 import b64encode
from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pandas as pd
from jinja2 import Environment, PackageLoader
from PIL import Image

from imaganation.engine.layout import GALLERY
from imaganation.external.survey import read_survey
from imaganation.faces.outcomes import KEPT, read_outcomes
from imaganation.files import owner_only, write_text
from imaganation.imageset import read_images, read_info
from imaganation.stats.observations import FAILED, GENERATED, REAL, UNLABELLED, UNSURE
from imaganation.study.published import Published
from imaganation.votes import CANT_TELL, NO_LABEL, SURENESS

SIDE, MOST_IN_ALL = 112, 12_000
CERTAINTY = np.array(["unsure", "fairly sure", "sure"])


class Shown(NamedTuple):
    image: str
    notes: list[str]
    differs: bool = False


class Group(NamedTuple):
    label: str
    size: int
    shown: list[Shown]


def write_gallery(most: int) -> Path:
    """Of the study in this folder, with up to `most` pictures for each label, prompt and set."""
    published = Published.read()
    tables = dict(_tables(published))
    count = sum(table.groupby(["set", "label"]).ngroups for table in tables.values())
    most = min(most, max(MOST_IN_ALL // max(count, 1), 1))
    parts = {title: _groups(table, most) for title, table in tables.items()}
    parts |= {"Left out before labelling": left} if (left := _left_out(published, most)) else {}
    groups = (group for sets in parts.values() for own in sets.values() for group in own)
    wanted = {one.image for group in groups for one in group.shown}
    arms = [arm for arm in published.arms if arm.role != "degraded"]
    entries = (entry for arm in arms for entry in read_images(arm.images))
    urls = {entry.sha256: _url(entry.image()) for entry in entries if entry.sha256 in wanted}
    templates = Environment(loader=PackageLoader("imaganation.report"), autoescape=True)
    drawn = any(read_info(arm.images).get("drawn") for arm in arms)
    page = templates.get_template("gallery.html")
    with owner_only():
        write_text(GALLERY, page.render(parts=parts, urls=urls, side=SIDE, drawn=drawn))
    return GALLERY


def _tables(published: Published) -> Iterator[tuple[str, pd.DataFrame]]:
    """For each question, its pictures as the leading labeller sees them."""
    named = Path(published.plan.published["labels.private.csv"])
    files = pd.read_csv(named if named.exists() else named.with_name("labels.csv"), dtype="str")
    files = files.drop_duplicates("image").set_index("image")
    for name in published.questions:
        seen = published.seen(name)
        able = sorted(seen.labellers(seen.rows(GENERATED)), key=lambda one: not one.by_machine)
        words = dict(enumerate(seen.answers)) | {UNSURE: CANT_TELL, UNLABELLED: NO_LABEL}
        table = seen.pictures.assign(
            file=seen.pictures["image"].map(files["file"]), lead=0, certainty=""
        )
        codes = able[0].codes if able else np.full(len(table), UNLABELLED)
        why = np.where(table["face_found"], NO_LABEL, f"{NO_LABEL}, since no face was found")
        table["label"] = table["shows"].fillna(pd.Series(codes).map(words)).fillna(pd.Series(why))
        if able and able[0].levels is not None:
            table["lead"] = able[0].levels.max(axis=1)
            table["certainty"] = np.where(
                codes < 0, "", CERTAINTY[np.digitize(table["lead"], SURENESS)]
            )
        if seen.scale and (scores := files.get(f"{name}.score")) is not None:
            numbers = table["image"].map(scores).astype(float).round(1).astype("str")
            table["certainty"] = (numbers + ", " + table["certainty"]).fillna(table["certainty"])
        table["other"] = ""
        for one in (one for one in seen.labellings.values() if not one.by_machine):
            differs = ~np.isin(one.codes, [UNLABELLED, FAILED]) & (one.codes != codes)
            table["other"] += np.where(
                differs, f"{one.source}: " + pd.Series(one.codes).map(words) + " ", ""
            )
        seeds = table.groupby("generator")["seed"].transform("nunique") > 1
        table["set"] = table["generator"] + (", seed " + table["seed"].astype("str")).where(
            seeds, ""
        )
        table["set"] += (": " + table["prompt"].astype("str")).where(table["prompt"].notna(), "")
        table["set"] += np.where(table["role"] == "control", " (a control)", "")
        table = table[table["role"].isin([REAL, GENERATED, "control"])]
        yield (
            f"{name}, by {able[0].source}" if able else name,
            table.assign(place=np.where(codes < 0, len(words), codes)[table.index]),
        )


def _groups(table: pd.DataFrame, most: int) -> dict[str, list[Group]]:
    found: dict[str, list[Group]] = {name: [] for name in table["set"].unique()}
    for (_, label, name), own in table.groupby(["place", "label", "set"]):
        shown = [
            Shown(
                row.image,
                [n for n in (row.certainty, row.other, row.file) if n == n and n],
                bool(row.other),
            )
            for row in own.sort_values("lead", kind="stable")[:most].itertuples()
        ]
        found[name].append(Group(label, len(own), shown))
    return found


def _left_out(published: Published, most: int) -> dict[str, list[Group]]:
    """Files that gave no picture to label. They are named, or else counted."""
    found: dict[str, list[Group]] = defaultdict(list)
    plan = published.plan
    lists = plan.maker(plan.published["report.html"]).inputs["sources"].get("left_out", {})
    for model, path in lists.items():
        for why, names in json.loads(Path(path).read_bytes()).items():
            if names and why in ("unreadable", "without a prompt"):
                found[model].append(Group(why, len(names), [Shown("", [n]) for n in names[:most]]))
    for step in plan.steps.values():
        if (outcomes := Path(step / "outcomes.parquet")).exists() and step.place == "images/real":
            counts = read_outcomes(outcomes)["outcome"].value_counts().drop(KEPT, errors="ignore")
            found[REAL] += [Group(why, n, []) for why, n in counts.items()]
        if (survey := Path(step / "survey.parquet")).exists() and (
            unreadable := int((~read_survey(survey)["readable"]).sum())
        ):
            found[step.place.split("/", 2)[2]].append(Group("unreadable", unreadable, []))
    return {name: groups for name, groups in found.items() if groups}


def _url(image: Image.Image) -> str:
    image.thumbnail((SIDE, SIDE))
    image.save(data := io.BytesIO(), "JPEG", quality=85)
    return f"data:image/jpeg;base64,{b64encode(data.getvalue()).decode()}"
