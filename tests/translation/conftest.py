import pytest

from imaganation.demo.portraits import draw_portrait
from tests.imageset.photos import saved


@pytest.fixture(scope="session")
def photographs():
    """Sixteen JPEG files under CelebA's names. The odd numbers are darker."""
    skins = ("lighter", "darker")
    return {
        f"{n:06}.jpg": saved(draw_portrait(n, hair="short", skin=skins[n % 2]), "JPEG")
        for n in range(1, 17)
    }
