"""Which image a file name, a path or a URL means, however it is written."""

import re
import unicodedata
from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass
from urllib.parse import unquote

# Only these are taken off a name: in `dr.smith`, the part after the dot is no extension.
EXTENSIONS = re.compile(r"(\.(jpe?g|jpe|jfif|png|hei[cf]|hif|avif|webp|tiff?|bmp|gif|mpo|dng))+$")
# The parts of a data set, which number their files alike.
SPLIT = re.compile(
    r"(.*[-_ ])?(train(ing)?|val(id(ation)?)?|test(ing)?|eval|fold|split)"
    r"([-_ ]?(set|data|images|\d+|[ab]))?"
)
OVERVIEW = re.compile(r"(^|[-_ /])(grids?|montage|contact[-_ ]?sheet)([-_ ]?\d[^/]*)?$|\bgrids/")
MAX_DEPTH = 64
# The usual headings for a prompt, and for whom it asks for.
PROMPT_COLUMNS = ("prompt", "prompt_text", "positive_prompt", "text_prompt", "full_prompt")
SUBJECT_COLUMNS = ("subject", "occupation", "profession", "job")
# The words before a prompt's subject that say nothing of who it is.
FRAMING = re.compile(
    r"^((an?|the|one|of|photo(graph)?|picture|portrait|image|headshot|face|close|up|realistic"
    r"|photorealistic|generate|create|generated|person (who )?(is|works as|working as)) )+"
)


def stem_of(name: str) -> str:
    """The same whatever the extension, letter case, separators and escapes."""
    return EXTENSIONS.sub("", "/".join(parts_of(name)))


def is_overview(name: str) -> bool:
    """Named as generators name the sheet that they save beside their samples, or its folder."""
    return bool(OVERVIEW.search(EXTENSIONS.sub("", name.casefold())))


def parts_of(name: str) -> list[str]:
    """A path's folders and file, however its letters and separators are written."""
    plain = unicodedata.normalize("NFKC", unquote(name.split("://", 1)[-1])).casefold()
    return [part for part in re.split(r"[/\\]", plain) if part not in ("", ".", "..")][-MAX_DEPTH:]


@dataclass(frozen=True)
class Match:
    """The images that a name may mean. Of two names for one image, the lower `distance` is closer.

    `lead` holds the name's folders before the image's own path. If they are `elsewhere`, they
    contradict where the images lie, and the name means another picture.
    """

    ids: frozenset[str] = frozenset()
    distance: int = 0
    lead: tuple[str, ...] = ()
    elsewhere: bool = False


class Names:
    """Finds images by the longest path that fits theirs.

    `folder` is the path of the folder in which the origins start, as far as it is known. If it is
    not, a name may start in any folder, and with `splits` even in that of a split.
    """

    def __init__(
        self, origins: Iterable[tuple[str, str]], folder: str = "", *, splits: bool = True
    ) -> None:
        self._folder, self._splits = parts_of(folder), splits
        self._exact: dict[str, set[str]] = defaultdict(set)
        # By how loosely the file is named, and by whether the path is whole or an ending.
        self._paths: dict[tuple[int, bool, str], set[str]] = defaultdict(set)
        self._fetched: set[str] = set()
        for id, origin in origins:
            self._exact[origin].add(id)
            if "://" in origin:
                self._fetched.add(id)
            for *folders, file in filter(None, map(parts_of, {origin, origin.partition("?")[0]})):
                stems = {EXTENSIONS.sub("", file), re.sub(r"\.\w{2,4}$", "", file)}
                stems = {stem.replace(" ", "_") for stem in stems}
                numbers = {number for stem in stems if (number := _number(stem))}
                for looseness, files in enumerate([{file}, stems, numbers]):
                    for start in range(len(folders) + 1):
                        for one in files:
                            path = "/".join([*folders[start:], one])
                            self._paths[looseness, start == 0, path].add(id)

    def find(self, name: str) -> tuple[int, set[str]]:
        """How loose the closest match is, and its ids."""
        match = self.match(name)
        return (0, set()) if match.elsewhere else (match.distance, set(match.ids))

    def match(self, name: str) -> Match:
        if name in self._exact:
            return Match(frozenset(self._exact[name]))
        if not (parts := parts_of(name)):
            return Match()
        *folders, file = parts
        # CelebA's PNG edition shares the JPEG edition's tables, and phones convert HEIC on export.
        # Only a bare number may lack its padding: CelebA-HQ's 7.jpg is not CelebA's 000007.jpg.
        files = [file, EXTENSIONS.sub("", file).replace(" ", "_"), _number(file)]
        refused = Match()
        for start in range(len(parts)):
            lead = tuple(folders[:start])
            for looseness, one in enumerate(files):
                for whole in (True,) if start else (True, False):
                    key = (looseness, whole, "/".join([*folders[start:], one]))
                    if not (one and (ids := frozenset(self._paths.get(key, ())))):
                        continue
                    if self._fits(lead, "://" in name or ids <= self._fetched):
                        return Match(ids, 1 + 2 * looseness + (not whole), lead)
                    refused = refused if refused.ids else Match(ids, 0, lead, elsewhere=True)
        return refused

    def depth(self, lead: tuple[str, ...]) -> int:
        """How many of these folders, from the last, are those in which the images lie."""
        pairs = zip(reversed(lead), reversed(self._folder), strict=False)
        same = [ours == theirs for ours, theirs in pairs]
        return [*same, False].index(False)

    def _fits(self, lead: tuple[str, ...], is_address: bool) -> bool:
        """A folder that has moved keeps its name, and perhaps none of those above it."""
        if not self._folder:
            return self._splits or not any(map(SPLIT.fullmatch, lead[-2:]))
        depth = self.depth(lead)
        if depth in (len(lead), len(self._folder)):
            return True
        return (depth > 0 or is_address) and not SPLIT.fullmatch(lead[-depth - 1])


def _number(text: str) -> str:
    """`7` for `00007`, and for the `7.0` that a spreadsheet makes of it; else empty."""
    found = re.fullmatch(r"0*([0-9]+)(\.0)?", text)
    return found[1] if found else ""


def prompt_key(prompt: str) -> str:
    """The same for a prompt as it is typed, and as a folder is named after it."""
    plain = unicodedata.normalize("NFKC", prompt).casefold()
    # Python's word characters leave out the marks that Indic scripts write vowels with.
    marks = "".join({one for one in plain if unicodedata.category(one)[0] in "MS" and one > "~"})
    word = rf"(?:(?<!\S)\.(?=[^\W\d]))?(?:[^\W_]|[{marks}\0])+(?:\+\+|[+#](?![^\W_]))?"
    return " ".join(re.findall(word, plain.replace("_", " "))) or prompt


def subject_key(prompt: str) -> str:
    """The same for `A photo of a nurse` and `Nurses`."""
    key = prompt_key(prompt)
    bare = FRAMING.sub("", key) or key
    return re.sub(r"(?<=ss)es$|(?<=ch)es$|(?<=[^sui])s$", "", re.sub(r"ies$", "y", bare))
