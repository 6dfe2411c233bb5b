"""Real images with the answers that the metadata records for them."""

from collections.abc import Collection, Iterable
from dataclasses import dataclass
from pathlib import Path

import pandas as pd

from imaganation.errors import InputError
from imaganation.imageset import choose, read_images, read_index, read_info, write_set
from imaganation.votes import CANT_TELL, read_votes


def answers_for(images: Path, votes: Path, question: str) -> pd.Series:
    """Each image's answer by id, in the set's order; missing where there is no definite one."""
    cast = read_votes(votes)
    cast = cast[(cast["question"] == question) & (cast["answer"] != CANT_TELL)]
    answers = cast.drop_duplicates("image").set_index("image")["answer"]
    return read_index(images).set_index("id")["sha256"].map(answers)


@dataclass(frozen=True)
class Minority:
    """The class that the experiments follow, and the votes that say who is in it."""

    question: str
    answer: str
    votes: Path

    def split(self, images: Path) -> tuple[list[str], list[str]]:
        """The ids of the minority and of the rest. Unlabelled images are in neither."""
        answers = answers_for(images, self.votes, self.question).dropna()
        inside = answers == self.answer
        if inside.all() or not inside.any():
            raise InputError(
                f"experiments: of the {len(answers)} real images that the metadata labels for "
                f"'{self.question}', {inside.sum()} are '{self.answer}'. The experiments need some "
                "images with that answer and some with another."
            )
        return list(answers.index[inside]), list(answers.index[~inside])

    def draw(self, images: Path, share: float, size: int, key: str) -> list[str]:
        """`size` ids, `share` of them the minority's. `key` is the setting that asks for them."""
        inside, outside = self.split(images)
        count = round(share * size)
        if count > len(inside) or size - count > len(outside):
            raise InputError(
                f"{key}: {size} images at a share of {share:g} take {count} '{self.answer}' and "
                f"{size - count} others, and there are {len(inside)} and {len(outside)}. "
                f"The most that this share allows is {self.largest(images, [share])}."
            )
        return [*choose(inside, count, key), *choose(outside, size - count, key)]

    def largest(self, images: Path, shares: Iterable[float]) -> int:
        inside, outside = map(len, self.split(images))
        return int(min(min(inside / share, outside / (1 - share)) for share in shares))


def copy_class(images: Path, votes: Path, question: str, answer: str, out: Path) -> None:
    answers = answers_for(images, votes, question)
    if not (answers == answer).any():
        raise InputError(
            f"controls: the metadata records no real image as '{answer}' for '{question}', so no "
            "generator can be trained on that class."
        )
    copy_subset(images, answers.index[answers == answer], out)


def copy_subset(images: Path, ids: Collection[str], out: Path) -> None:
    wanted = set(ids)
    with write_set(out, info=read_info(images)) as writer:
        for entry in read_images(images):
            if entry.id in wanted:
                writer.add(entry)
