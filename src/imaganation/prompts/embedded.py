"""The prompt that a generator wrote into a picture's file."""

import json
import re
from collections.abc import Iterator, Mapping
from contextlib import suppress
from typing import Any

from imaganation.imageset.pixels import texts_of
from imaganation.labels.metadata.nested import flat
from imaganation.names import PROMPT_COLUMNS

# What follows the prompt in the text of AUTOMATIC1111's web UI, and in that of Midjourney.
SETTINGS = re.compile(r"(^|\n)(Negative prompt:|Steps: \d)| --[a-z]+\b.*Job ID: | Job ID: ")
# The inputs of ComfyUI's nodes that hold words, and those that lead away from the prompt.
WORDS = {"text", "text_g", "t5xxl", "prompt", "populated_text", "value", "string", "text_positive"}
WORDS |= {"string_a", "string_b"}
ELSEWHERE = {"negative", "clip", "model", "vae", "image", "control_net", "latent", "mask"}


def embedded_prompt(data: bytes) -> str:
    texts = texts_of(data)
    for name in "parameters", "prompt", "invokeai_metadata", "sd-metadata":
        if prompt := name in texts and prompt_in(texts[name]):
            return prompt
    # Cameras and editors fill these too, so they count only with a generator's settings.
    others = (texts.get(name, "") for name in ("UserComment", "Description"))
    return next((prompt_in(text) for text in others if SETTINGS.search(text)), "")


def prompt_in(text: str) -> str:
    """Less the settings that follow it, or that surround it in JSON."""
    with suppress(ValueError, RecursionError):
        if isinstance(found := json.loads(text), dict):
            nodes = {k: v["inputs"] for k, v in found.items() if _is_node(v)}
            if nodes:
                return " | ".join(sorted({*_of_graph(nodes)}))
            fields = flat(found).items()
            return next((v for k, v in fields if k.rpartition(".")[2] in PROMPT_COLUMNS), "")
    return " ".join(SETTINGS.split(text, maxsplit=1)[0].split())


def _is_node(value: object) -> bool:
    return isinstance(value, dict) and isinstance(value.get("inputs"), dict)


def _of_graph(nodes: Mapping[str, Mapping[str, Any]]) -> Iterator[str]:
    """ComfyUI saves its graph. The prompt is the text that leads to a sampler's positive input."""
    waiting = [node["positive"] for node in nodes.values() if "positive" in node]
    waiting += [n["conditioning"] for n in nodes.values() if {"model", "conditioning"} <= n.keys()]
    seen = set()
    while waiting:
        if isinstance(link := waiting.pop(), str):
            yield from filter(None, [" ".join(link.split())])
        elif isinstance(link, list) and link and (id := str(link[0])) not in seen:
            seen.add(id)
            waiting += [
                value
                for name, value in nodes.get(id, {}).items()
                if name in WORDS or (isinstance(value, list) and name not in ELSEWHERE)
            ]
