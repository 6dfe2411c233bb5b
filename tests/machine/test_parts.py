"""Shards and retries give the bytes of one unbroken job, and votes follow a sample's twin."""

import numpy as np
import pytest
from PIL import Image

from imaganation.config.gans import SampleSettings
from imaganation.config.labeller import FeatureSettings
from imaganation.gans.stage import sample_set
from imaganation.imageset import pixel_hash, read_index
from imaganation.imageset.twins import twins
from imaganation.labels.machine import extract_features
from tests.gans.tiny import finish


@pytest.mark.parametrize("kind", ["features", "samples"])
def test_shards_do_the_work_that_the_job_then_joins(kind, drawn, tmp_path, monkeypatch):
    monkeypatch.setattr("imaganation.parts.PART", 16)
    finish("dcgan", tmp_path / "trained")

    def make(name, shard=None):
        out = tmp_path / name / "out.parquet"
        if kind == "features":
            simple = FeatureSettings(backbone="simple")
            extract_features(drawn.arm.images, out, simple, cache=tmp_path, shard=shard)
        else:
            sample_set(tmp_path / "trained", out, SampleSettings(count=60), shard=shard)
        return out

    whole = make("whole").read_bytes()
    for number in range(3):
        assert not make("parts", (number, 3)).exists()
    monkeypatch.setattr("imaganation.labels.machine.features._look_at", None)
    monkeypatch.setattr("imaganation.gans.stage.sample", None)
    assert make("parts").read_bytes() == whole and not (tmp_path / "parts/work").exists()


def test_only_another_rounding_of_a_picture_is_its_twin(drawn, set_of):
    random = np.random.default_rng(0)

    def moved(image, levels):
        noise = random.integers(-levels, levels + 1, (*image.size, 3))
        return Image.fromarray((np.asarray(image) + noise).clip(0, 255).astype(np.uint8))

    again = [moved(crop, 1 if at < 10 else 6) for at, crop in enumerate(drawn.crops[:20])]
    then = list(read_index(drawn.arm.images)["sha256"])
    found = twins(then, [drawn.arm.images], [set_of("again", again)])
    assert found == dict(zip(then[:10], map(pixel_hash, again[:10]), strict=True))
