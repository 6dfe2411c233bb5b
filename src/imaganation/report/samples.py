"""The samples themselves: grids, copies, collapse and training."""

import math
from collections.abc import Iterator, Sequence
from itertools import chain, islice, zip_longest

import altair as alt
import pandas as pd
from PIL import Image

from imaganation.imageset import Arm, choose, read_images, read_index
from imaganation.report import charts
from imaganation.report.blocks import Block, Figure, Heading, Picture, Section, Table
from imaganation.report.inputs import Results
from imaganation.report.words import set_names

TILE, COLUMNS = 64, 10
MOST_COPIES = 10
LOSS_POINTS = 100
NETWORKS = ["generator", "discriminator", "critic"]


def samples(results: Results) -> Section:
    sets, likeness = results["sets"], results["likeness"]
    blocks: list[Block] = [*_grids(results)]
    if not results.real_faces:
        blocks.append(
            "No face is shown, since a sample can be a near copy of a real person's photograph, "
            "and no check finds every such copy. `report.real_faces: true` shows them"
            + (", in a file given to `--configfile`." if results.inputs.is_audit else ".")
        )
    found = "{face_rate:pct} ({low:pct} to {high:pct})"
    blocks.append(
        Table(
            "sets",
            "Each set, and how often the face detector finds a face in it.",
            sets.assign(set=set_names(sets)),
            {"set": "{set}", "images": "{images:n}"}
            | {f"face found ({results.level} interval)": found}
            | {"median sharpness": "{sharpness:.3g}"},
        )
    )
    if not likeness.empty:
        blocks += [
            Heading("Copies and collapse"),
            "A sample is a near copy if it is almost the same as one real face, mirrored or not. "
            "Variety is the distance between similar samples, divided by the distance between "
            "similar real faces. A seed whose variety is under a third has collapsed: it draws "
            "nearly the same few pictures again and again.",
            Table(
                "likeness",
                "Each seed against the real faces. Distances are in grey levels, of 255.",
                likeness.assign(set=set_names(likeness)),
                {"set": "{set}", "near copies": "{copies:n} of {images:n}"}
                | {"distance to a real face": "{distance:.1f}"}
                | {"distance between real faces": "{real_distance:.1f}"}
                | {"distinct": "{distinct:pct}", "variety": "{diversity:.2f}"}
                | {"collapsed": "{collapsed}"},
            ),
            *_copies(results),
        ]
    return Section("The samples", [*blocks, *_losses(results)])


def _grids(results: Results) -> Iterator[Picture]:
    count = results.settings.samples
    for generator in ["real", *results.generators] if count and results.real_faces else []:
        arms = [
            arm
            for arm in results.inputs.arms
            if arm.generator == generator and arm.role in ("real", "generated")
        ]
        chosen = [
            [(arm, id) for id in choose(read_index(arm.images)["id"], count, "report")]
            for arm in arms
        ]
        # Seeds take turns, so that each has an equal part of the grid.
        picked = list(islice(filter(None, chain(*zip_longest(*chosen))), count))
        tiles = [
            tile for arm in arms for tile in _read(arm, [id for of, id in picked if of is arm])
        ]
        if not tiles:
            continue
        caption = (
            f"{len(tiles)} random samples of {generator}, seed by seed, as in the paper's figure 3."
        )
        if generator == "real":
            caption = f"{len(tiles)} random real faces."
        yield Picture(f"samples-{generator}", caption, _sheet(tiles, COLUMNS))


def _copies(results: Results) -> Iterator[Picture]:
    closest = results["copies"].nsmallest(MOST_COPIES, "distance").to_dict("records")
    arms = {(arm.role, arm.generator, arm.seed or 0): arm for arm in results.inputs.arms}
    if not closest or not results.real_faces:
        return
    copies = [
        _read(arms["generated", row["generator"], row["seed"]], [row["id"]])[0] for row in closest
    ]
    originals = _read(arms["real", "real", 0], [row["real_id"] for row in closest])
    caption = "The closest copies, above the real faces that they copy."
    yield Picture("copies", caption, _sheet(copies + originals, len(copies)))


def _read(arm: Arm, ids: Sequence[str]) -> list[Image.Image]:
    wanted = set(ids)
    found = {entry.id: entry.image() for entry in read_images(arm.images) if entry.id in wanted}
    return [found[id] for id in ids]


def _sheet(tiles: Sequence[Image.Image], columns: int) -> Image.Image:
    columns = min(columns, len(tiles))
    sheet = Image.new("RGB", (TILE * columns, TILE * math.ceil(len(tiles) / columns)), "white")
    for at, tile in enumerate(tiles):
        small = tile.resize((TILE, TILE), Image.Resampling.LANCZOS)
        sheet.paste(small, (at % columns * TILE, at // columns * TILE))
    return sheet


def _losses(results: Results) -> Iterator[Block]:
    figures = []
    for generator in results.generators:
        logs = [
            pd.read_csv(folder / "losses.csv").assign(run=f"seed {seed}")
            for (name, seed), folder in results.inputs.training.items()
            if name == generator
        ]
        thinned = [log.iloc[:: math.ceil(len(log) / LOSS_POINTS)] for log in logs if len(log)]
        if not thinned:
            continue
        log = pd.concat(thinned)
        networks = [name for name in NETWORKS if name in log]
        log = log.melt(["run", "images_shown"], networks, "network", "loss").dropna()
        chart = (
            charts.chart(log, "run", "images_shown", "network", "loss")
            .properties(title=generator, width=charts.WIDTH + 30, height=140)
            .mark_line(strokeWidth=1.5)
            .encode(
                x=alt.X("images_shown:Q", title="Images shown in training").axis(tickCount=4),
                y=alt.Y("loss:Q", title="Loss"),
                strokeDash=alt.StrokeDash("network:N", title=None, legend={"orient": "right"}),
                **charts.series("run", list(log["run"]), shapes=False),
            )
        )
        figures.append(Figure(f"losses-{generator}", f"The losses of {generator}.", chart))
    if figures:
        yield Heading("Training")
        yield from figures
