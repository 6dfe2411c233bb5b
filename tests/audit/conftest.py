import pytest

from imaganation.demo.portraits import draw_people


@pytest.fixture(scope="session")
def people():
    return list(draw_people(40, 3, long_hair=0.35))


@pytest.fixture(scope="session")
def save():
    def save(folder, images, suffix="png", **options):
        folder.mkdir(parents=True, exist_ok=True)
        for number, image in enumerate(images):
            image.save(folder / f"{number:03}.{suffix}", **options)
        return folder

    return save
