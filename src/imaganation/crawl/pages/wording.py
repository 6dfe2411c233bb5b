"""Whether a piece of text speaks of a person.

Text serves only to tell one entry from the next. No name leaves this package.
"""

import re
import zlib

ROLE = re.compile(
    r"\b(prof(essor|esor|esseur)?s?|lecturer|instructor|faculty member|dean|chair|director"
    r"|emerit\w+|adjunct|scientist|researcher|fellow|ph\.? ?d|postdoc\w*|dr|coordinator|manager"
    r"|student|assistant|associate|specialist|administrator|advisor|technician|engineer|officer)\b"
    r"|\w@\w|教授|讲师|교수",
    re.I,
)
PROFILE_LINK = re.compile(r"\b(profile|bio|biography|details|more|view|home ?page)\b", re.I)
# A news item's date stands by itself, where a biography's is part of a sentence.
DATE = re.compile(
    r"\W*((posted|published|updated)( on)?:? |\w+day,? )?"
    r"(jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]{0,6}\.? \d{1,2},? 20\d\d\b",
    re.I,
)


def word_set(words: str) -> frozenset[str]:
    return frozenset(words.split())


HONORIFICS = word_set("dr prof professor mr mrs ms mx sir phd md jr sr ii iii pe")
PARTICLES = word_set("van von der den de del della di da dos du la le el al bin ben ter y")
NOT_NAMES = word_set(
    """about academic academics adjunct administration administrative admissions advisory
    affiliated affiliates all alumni analysis and apply areas assistant associate at award awards
    bio biography biology board building by calendar campus center centre chair chemistry click
    college committee computer computing contact core courses current curriculum cv data
    department departments design details director directory download dynamics education email
    emeriti emeritus energy engineering events faculty fellows for former full google graduate
    group headshot health here home homepage honorary icon image in info information institute
    intelligence interests join lab laboratory labs leadership learn learning leave lecturer
    lecturers list logo materials mathematics mechanics meet member members memoriam menu more
    networks news next of office our overview people personal phone photo physics picture policy
    portrait postdocs postdoctoral previous profile program programs project projects
    publications research researchers resources retired robotics room scholar school science
    sciences search security services site staff student students studies support systems
    teaching team technology the theory undergraduate university us vice view visit visiting web
    website with"""
)
# Anonymised and made-up directories number their people.
NUMBERED = re.compile(r"(faculty member|member|person|professor) [a-z]{0,2}-?\d+", re.I)


def name_words(text: str) -> frozenset[str]:
    """The words of a personal name in any order, or none if `text` does not read as one."""
    if len(text) > 100:
        return frozenset()
    text = " ".join(re.sub(r"(?i)\bph\. ?d\b|\bm\.d\b|\bp\.e\b", "PhD", text).split())
    text = re.sub(
        r"^(a )?(photo|portrait|headshot|image|picture) of |\(.*?\)", "", text, flags=re.I
    )
    if found := NUMBERED.match(text):
        return frozenset([found[0].lower()])
    if re.fullmatch(r"[\u4e00-\u9fff\uac00-\ud7a3]{2,3}", text):
        return frozenset([text])
    first, *rest = re.split(r"[,|]| [-–] ", text)
    # `Surname, Given` has a name after its comma; `Given Surname, PhD` has none.
    words = (f"{first} {rest[0]}" if rest and len(first.split()) == 1 else first).split()
    words = [part for word in words for part in word.split(".")]
    plain = {word: word.strip("\"“”'*").casefold() for word in words}
    words = [word for word in words if plain[word] not in HONORIFICS | {""}]
    if not 2 <= len(words) <= 6:
        return frozenset()
    for word in words:
        if plain[word] in NOT_NAMES or not re.sub(r"[-'’]", "", plain[word]).isalpha():
            return frozenset()
        if word.islower() and word not in PARTICLES:
            return frozenset()
    return frozenset(plain[word] for word in words)


def mark(name: frozenset[str]) -> int | None:
    """A checksum that is equal for two entries with the same name."""
    return zlib.crc32(" ".join(sorted(name)).encode(errors="replace")) if name else None
