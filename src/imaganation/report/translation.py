"""The section on CycleGAN: the paper's figure 2, and what translation does to a face."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any

from imaganation.report.blocks import Block, Note, Section
from imaganation.report.formats import counted, listed
from imaganation.report.pairs import face_figure, grouping, paired_blocks
from imaganation.tone import FACES, read_summary

MUCH_FILLED = 0.1


def translation_section(analysis: Path, measured: Path, *, real_faces: bool) -> Section:
    summary = read_summary(analysis)
    source, seeds = summary["source"], len(summary["seeds"] + summary["failed_seeds"])
    apart = ", nor on other photographs of the same people" * source["identities"]
    introduction = (
        f"CycleGAN learnt to turn {source['trained_on']:,} source faces into the real set's, with "
        f"{counted(seeds, 'seed')}, {summary['images_shown']:,} images shown and an identity "
        f"weight of {summary['identity_weight']:g}. It never trained on the "
        f"{source['held_out']:,} held-out faces{apart}. Of these, {summary['analysed']:,} could be "
        "measured before and after, on a band across both cheeks. "
        + grouping(summary, source["skin_from"])
    )
    caption = (
        "Random held-out faces of each group, with the band outlined. Below each are its "
        "translations, one for each of up to three seeds."
    )
    faces = face_figure(summary, measured / FACES, caption, real_faces)
    blocks: list[Block] = [introduction, *map(Note, _warnings(summary))]
    return Section("Translation", blocks + paired_blocks(summary, faces))


def _warnings(summary: dict[str, Any]) -> Iterator[str]:
    source = summary["source"]
    if source["drawn"]:
        yield "The source faces are drawn by a program."
    if source["trained_on"] < source["wanted"]:
        yield f"The source had too few faces to train on {source['wanted']:,}."
    short = [group for group in source["groups"] if group["faces"] < source["wanted_per_group"]]
    if short:
        sizes = (f"{g['column'].removeprefix('group:')} {g['value']} ({g['faces']})" for g in short)
        yield f"Fewer than {source['wanted_per_group']} faces are held out for {listed(sizes)}."
    if source["filled"] > MUCH_FILLED:
        yield (
            f"On average {source['filled']:.0%} of a source crop lies outside its photograph, and "
            "CycleGAN can learn to tell the two sets apart by the filled-in area. Raise "
            "“faces.zoom”."
        )
    if source.get("crop") == "paper":
        yield (
            "The paper's crop adds margins of a fixed number of pixels, so it frames faces of "
            "different sizes differently, and CycleGAN can learn that. Use “faces.crop: aligned”."
        )
    if summary["failed_seeds"] and summary["seeds"]:
        yield (
            f"Left out: seed {listed(summary['failed_seeds'])}, whose translations are mostly not "
            "faces with a skin colour."
        )
    if len(summary["seeds"]) == 1:
        yield "With one seed, the findings are about this model, and not about CycleGAN."
