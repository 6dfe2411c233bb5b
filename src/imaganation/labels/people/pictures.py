"""Pictures as raters get them: faces that betray no source, and gold cards."""

import io
import textwrap
from collections.abc import Iterator

from PIL import Image, ImageDraw, ImageFont, ImageOps

from imaganation.config.questions import Question
from imaganation.files import digest
from imaganation.imageset import Entry

CARD_SIZE, SPARE = 256, 4


def blinded_png(image: Image.Image, size: int) -> bytes:
    """A PNG whose dimensions and length are the same for every face.

    It is not compressed, since a blurry sample would compress better than a photograph.
    """
    scaled = ImageOps.pad(image, (size, size), Image.Resampling.BICUBIC, "#eee")
    buffer = io.BytesIO()
    Image.frombytes("RGB", scaled.size, scaled.tobytes()).save(buffer, "PNG", compress_level=0)
    return buffer.getvalue()


def gold_card(question: str, number: int, wording: str, serial: str) -> tuple[Image.Image, str]:
    """A card that says which answer to choose, and its words.

    It needs no labelled image, so a fresh crawl has gold checks too.
    """
    card = Image.new("RGB", (CARD_SIZE, CARD_SIZE), "white")
    draw = ImageDraw.Draw(card)

    def write(text: str, y: int, size: int, colour: str = "black") -> None:
        font = ImageFont.load_default(size)
        draw.text((CARD_SIZE // 2, y), text, colour, font, anchor="mm", align="center")

    write("Attention check", 36, 20)
    write(f"Choose answer {number}", 92, 26)
    # Pillow's own font has no other letters; the number is then the whole instruction.
    if wording.isascii():
        write(textwrap.fill(wording, 20, max_lines=3, placeholder="..."), 160, 22)
    # Cards are known by their pixels, so each check of each batch needs its own.
    write(digest(question, number, wording, serial)[:8], 240, 11, "grey")
    return card, f"Attention check: choose answer {number}, {wording}"


def spare_cards(name: str, question: Question) -> Iterator[Entry]:
    """For a rater who has missed one check, and must pass more for their votes to count."""
    for at in range(SPARE):
        answer, wording = list(question.choices.items())[number := at % len(question.choices)]
        picture, words = gold_card(name, number + 1, wording, f"{question.wording(name)} {at}")
        yield Entry.of("", picture, words=words, answer=answer, wording=question.wording(name))
