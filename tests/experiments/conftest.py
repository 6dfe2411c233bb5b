import numpy as np
import pytest
from PIL import Image

from imaganation.experiments.labelled import Minority
from imaganation.imageset import Entry, write_set
from imaganation.votes import make_votes, write_votes


@pytest.fixture
def squares(tmp_path):
    """Makes a set of noisy squares, red or blue, and votes that say which. Red is the minority."""

    def make(name, red, blue, unlabelled=0, seed=0):
        random, votes = np.random.default_rng(seed), []
        colours = ["red"] * red + ["blue"] * (blue + unlabelled)
        with write_set(tmp_path / f"{name}.parquet", info={"drawn": True}) as writer:
            for number, colour in enumerate(colours):
                base = random.integers(40, 110, 3) + ([90, 0, 0] if colour == "red" else [0, 0, 90])
                pixels = (base + random.integers(0, 40, (32, 32, 3))).astype(np.uint8)
                entry = Entry.of(f"{colour}-{seed}-{number}", Image.fromarray(pixels))
                writer.add(entry)
                if number < red + blue:
                    votes.append((entry.sha256, "colour", "record", "record", colour))
        write_votes(tmp_path / f"{name}.votes.parquet", make_votes(votes))
        minority = Minority("colour", "red", tmp_path / f"{name}.votes.parquet")
        return tmp_path / f"{name}.parquet", minority

    return make
