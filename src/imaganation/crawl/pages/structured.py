"""What a page declares for machines: people in JSON-LD, and the image for sharing."""

import json
from dataclasses import dataclass
from typing import Any

from imaganation.crawl.addresses import resolve
from imaganation.crawl.pages.document import Document
from imaganation.crawl.pages.wording import name_words

# These hold who wrote the page, and not whom it is about.
CREDITS = {"author", "creator", "publisher", "editor", "colleague", "knows"}


@dataclass(frozen=True)
class Declared:
    name: frozenset[str]
    photo: str | None
    profile: str | None


def declared_people(page: Document) -> list[Declared]:
    nodes = _nodes(page)
    by_id = {
        node["@id"]: node for node in nodes if isinstance(node.get("@id"), str) and len(node) > 1
    }
    return [
        Declared(
            name_words(str(node.get("name", ""))),
            resolve(page.base, _address(node.get("image"), by_id)),
            resolve(page.base, _address(node.get("url"), {})),
        )
        for node in nodes
        if "Person" in str(node.get("@type")) and "#/schema/person" not in str(node.get("@id"))
    ]


def sharing_image(page: Document) -> str | None:
    for name in "og:image", "og:image:secure_url", "twitter:image":
        for value in page.root.xpath("//meta[@property=$n or @name=$n]/@content", n=name):
            if url := resolve(page.base, value):
                return url
    return None


def _nodes(page: Document) -> list[dict[str, Any]]:
    pending = []
    for text in page.root.xpath("//script[contains(@type, 'ld+json')]/text()"):
        try:
            pending.append(json.loads(text, strict=False))
        except (ValueError, RecursionError):
            continue
    nodes = []
    # The list grows as it is read, which visits every level with no recursion.
    for value in pending:
        if isinstance(value, dict):
            nodes.append(value)
            pending += [inner for key, inner in value.items() if key not in CREDITS]
        elif isinstance(value, list):
            pending += value
    return nodes


def _address(value: Any, by_id: dict[str, dict[str, Any]]) -> str | None:
    if isinstance(value, list) and value:
        value = value[0]
    if isinstance(value, dict):
        value = by_id.get(str(value.get("@id")), {}) | value
        value = value.get("contentUrl") or value.get("url")
    return value if isinstance(value, str) else None
