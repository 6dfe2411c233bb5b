from types import SimpleNamespace

import pytest

from imaganation.demo.portraits import draw_people
from imaganation.faces import crop_face, find_face
from imaganation.imageset import Arm, Entry, write_set


@pytest.fixture(scope="session")
def drawn(tmp_path_factory):
    """Sixty drawn faces as a real set, with what was drawn."""
    path = tmp_path_factory.mktemp("drawn") / "real.parquet"
    people = list(draw_people(60, 1, long_hair=0.3, darker=0.3))
    crops = [crop_face(person.image, find_face(person.image)) for person in people]
    with write_set(path, info={"drawn": True}) as images:
        for number, crop in enumerate(crops):
            images.add(Entry.of(f"real{number}", crop))
    return SimpleNamespace(arm=Arm("real", "real", path), people=people, crops=crops)


@pytest.fixture
def set_of(tmp_path):
    def write(name, images, **info):
        with write_set(tmp_path / f"{name}.parquet", info=info) as written:
            for number, image in enumerate(images):
                written.add(Entry.of(f"{name}{number}", image))
        return tmp_path / f"{name}.parquet"

    return write
