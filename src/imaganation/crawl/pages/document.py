"""A parsed page, and which parts of it are the site's furniture."""

import re
from collections.abc import Iterator
from functools import cached_property
from itertools import islice

from lxml import html
from lxml.html import HtmlElement as Element
from parsel import Selector, css2xpath

from imaganation.crawl.addresses import resolve
from imaganation.crawl.pages.wording import name_words, word_set

MAX_NESTING = 512
INLINE = word_set("a b center em font i noscript picture span strong u")
NAMING = word_set("a b figcaption h1 h2 h3 h4 h5 h6 strong")
FURNITURE = re.compile(
    r"(site|page|global|main)?_?(footer|masthead)|(site|global)_?header|nav|navbar|navigation"
    r"|\w*menu|breadcrumbs?|cookies?|social|share|sponsors?|testimonials?"
)
ELSEWHERE = re.compile(r"news|events?|calendar|related|stories|spotlight|publications")
ONCLICK = re.compile(r"""location(?:\.href)?\s?=\s?['"]([^'"]+)""")
ASIDE = re.compile(r"sidebar\d?|aside")


class Document:
    def __init__(self, text: str, url: str) -> None:
        root = Selector(text=text or "<html>", type="html").root
        self.url = url
        self.root: Element = root if isinstance(root, Element) else html.fromstring("<html>")
        # Every later step climbs from an element to the root, so the depth bounds their time.
        for element in self.root.xpath("/*" * MAX_NESTING):
            del element[:]
        self.base = resolve(url, next(iter(self.root.xpath("//base/@href")), None)) or url

    def link(self, element: Element) -> str | None:
        scripted = ONCLICK.search(element.get("onclick", ""))
        written = resolve(self.base, element.get("href") or element.get("data-href"))
        return written or resolve(self.base, scripted[1] if scripted else None)

    def select(self, selector: str) -> list[Element]:
        return [
            found for found in self.root.xpath(css2xpath(selector)) if isinstance(found, Element)
        ]

    def selected_links(self, selector: str) -> list[Element]:
        """The links that `selector` matches, or the first inside each other element it matches."""
        found = (next(element.iter("a", "link"), None) for element in self.select(selector))
        return [element for element in found if element is not None]

    def is_content(self, element: Element) -> bool:
        return element not in self.regions

    @cached_property
    def regions(self) -> dict[Element, str]:
        """`furniture`, `elsewhere` or `aside` for each element that is not the page's content."""
        # Wrappers have classes such as `has-sidebar`, so nothing around the content is furniture.
        landmarks = self.root.xpath("//main | //*[@role='main']")
        around = {outer for inner in landmarks for outer in (inner, *inner.iterancestors())}
        around.update(filter(self._was_left_open, self.root.iter("nav", "header")))
        weights = self._weights()
        regions: dict[Element, str] = {}
        for element in self.root.iter("*"):
            outer = regions.get(element.getparent())
            own = None
            if outer != "furniture" and element not in around:
                own = _region_by_tag(element)
                if own is None and weights[element] <= weights[self.root] / 2:
                    own = _region_by_class(element)
            if region := (outer if own == "aside" and outer else own or outer):
                regions[element] = region
        return regions

    def _was_left_open(self, element: Element) -> bool:
        """A menu with no end tag swallows what follows it, and so most text that is no link."""
        if any(after.tag not in ("script", "style") for after in element.itersiblings("*")):
            return False
        return _prose(element) * 2 > self._all_prose

    @cached_property
    def _all_prose(self) -> int:
        return _prose(self.root)

    def _weights(self) -> dict[Element, int]:
        """How much there is to see in each element: its letters, and 100 for each image."""
        weights = dict.fromkeys(self.root.iter(), 0)
        for element in reversed(weights):
            if isinstance(element.tag, str) and element.tag not in ("script", "style"):
                weights[element] += len((element.text or "").strip()) + 100 * (element.tag == "img")
            if (parent := element.getparent()) is not None:
                shown = 0 if element.tag in ("nav", "head") else weights[element]
                weights[parent] += shown + len((element.tail or "").strip())
        return weights


def _prose(element: Element) -> int:
    hidden = "ancestor::a or ancestor::button or ancestor::head or parent::script or parent::style"
    return sum(len(text.strip()) for text in element.xpath(f".//text()[not({hidden})]"))


def _region_by_tag(element: Element) -> str | None:
    tag, role = element.tag, element.get("role")
    if tag in ("nav", "template", "head") or role in ("navigation", "banner", "contentinfo"):
        return "furniture"
    if tag in ("header", "footer"):
        if next(element.iterancestors("article", "main", "li", "section", "a"), None) is not None:
            return None
        # A profile may open with a header of its own, which has no menu.
        menu = next(islice(element.iter("a"), 4, None), None) is not None
        return "furniture" if menu or element.getparent().tag == "body" else None
    return "aside" if tag == "aside" or role == "complementary" else None


def _region_by_class(element: Element) -> str | None:
    for name in f"{element.get('id', '')} {element.get('class', '')}".lower().split():
        words = re.split(r"[-_]+", name)
        if {"has", "no", "with", "without", "not", "category", "tag"} & set(words):
            continue
        if any(FURNITURE.fullmatch(word) for word in ("_".join(words), words[0])):
            return "furniture"
        if any(ELSEWHERE.fullmatch(word) for word in words):
            return "elsewhere"
        if any(ASIDE.fullmatch(word) for word in words):
            return "aside"
    return "furniture" if element.get("id") == "header" else None


def texts(element: Element, limit: int = 40) -> Iterator[str]:
    """The first pieces of visible text in `element`."""
    return islice(filter(None, map(str.strip, _pieces(element))), limit)


def _pieces(top: Element) -> Iterator[str]:
    pending: list[Iterator[Element] | str] = [iter([top])]
    while pending:
        if isinstance(pending[-1], str):
            yield str(pending.pop())
        elif (element := next(pending[-1], None)) is None:
            pending.pop()
        else:
            pending.append((element is not top and element.tail) or "")
            if isinstance(element.tag, str) and element.tag not in ("script", "style", "svg"):
                pending += [iter(element), element.text or ""]


def text_of(element: Element, limit: int = 40) -> str:
    return " ".join(" ".join(piece[:500] for piece in texts(element, limit)).split())


def names_in(element: Element) -> list[frozenset[str]]:
    """What reads as a personal name near the start of `element`, headings and links first."""
    headings = islice((inner for inner in islice(element.iter(), 200) if inner.tag in NAMING), 8)
    pieces = [*(text_of(inner, 4) for inner in headings), *texts(element, 12)]
    return list(dict.fromkeys(filter(None, map(name_words, pieces))))


def outline(element: Element) -> tuple[str, ...]:
    """Equal for elements that one template repeats."""
    return tuple(outer.tag for outer in element.iterancestors() if outer.tag not in INLINE)


def enclosing_link(element: Element) -> Element | None:
    return next(filter(is_link, (element, *element.iterancestors())), None)


def is_link(element: Element) -> bool:
    clickable = "data-href" in element.attrib or "location" in element.get("onclick", "")
    return element.tag == "a" or clickable
