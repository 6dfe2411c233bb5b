import json
import os
import subprocess
import sys
from dataclasses import replace

import numpy as np
import pytest
from PIL import Image
from pydantic import ValidationError

from imaganation.config.labeller import DINOV2, FEATURES_VERSION, FeatureSettings, ProbeSettings
from imaganation.config.questions import Question
from imaganation.errors import ImaganationError, InputError
from imaganation.imageset import list_members, read_index
from imaganation.labels.machine import extract_features, fetch_backbone, probe_votes, read_features
from imaganation.labels.machine.backbone import embed_texts, newest_commit
from imaganation.votes import make_votes, write_votes

SIMPLE = FeatureSettings(backbone="simple")
TINY = {"hidden_size": 12, "num_hidden_layers": 1, "num_attention_heads": 2, "image_size": 42}
PREPROCESSING = {"image_mean": [0.4, 0.5, 0.6], "image_std": [0.2, 0.3, 0.4]}
PATTERN = Image.fromarray(((np.indices((64, 64, 3)) ** 2).sum(axis=0) // 9 % 256).astype(np.uint8))


def features_of(images, settings, cache=None):
    out = images.with_name("features.parquet")
    extract_features(images, out, settings, cache=cache or images.parent)
    return read_features(out)


@pytest.fixture(scope="module")
def described(drawn, tmp_path_factory):
    folder = tmp_path_factory.mktemp("features")
    extract_features(drawn.arm.images, folder / "features.parquet", SIMPLE, cache=folder)
    return replace(drawn.arm, features=folder / "features.parquet")


@pytest.mark.parametrize("name", ["hair", "skin"])
def test_simple_features_tell_what_was_drawn(drawn, described, name, tmp_path):
    truth = [getattr(person, name) for person in drawn.people]
    cast = zip(list_members([described])["image"], truth, strict=True)
    write_votes(tmp_path / "v", make_votes((i, name, "record", "r", a) for i, a in cast))
    question = Question(answers=sorted(set(truth)), column=name)
    probe_votes([described], tmp_path / "v", name, question, ProbeSettings(), tmp_path)
    accuracy = json.loads((tmp_path / "accuracy.json").read_text())
    assert min(row["recall"] for row in accuracy["classes"].values()) >= 0.93
    assert accuracy["drawn"]


def test_every_row_is_described_in_order_with_repeats_and_non_faces(drawn, set_of):
    images = set_of("gan", [drawn.crops[0], PATTERN, drawn.crops[0].resize((32, 32))] * 12)
    features = features_of(images, SIMPLE)
    assert features.image.tolist() == read_index(images)["sha256"].tolist()
    assert features.face_found.tolist() == [True, False, True] * 12
    assert (features.vector[0] == features.vector[33]).all()


def test_an_empty_set_has_no_rows(set_of):
    assert len(features_of(set_of("none", []), SIMPLE).vector) == 0


def test_other_numbers_need_another_version(set_of):
    features = features_of(set_of("pattern", [PATTERN]), SIMPLE)
    found = [features.sharpness[0], features.vector.mean(), features.vector[0, 100]]
    assert (FEATURES_VERSION, found) == (2, pytest.approx([0.402765, 0.437093, 0.205703], rel=1e-4))


def test_simple_features_load_no_torch(set_of, tmp_path):
    script = f"""
import sys
from pathlib import Path
from imaganation.labels.machine import extract_features, fetch_backbone
from imaganation.config.labeller import FeatureSettings
simple, cache = FeatureSettings(backbone="simple"), Path("cache")
fetch_backbone(simple, cache)
extract_features(Path({str(set_of("one", [PATTERN]))!r}), Path("out"), simple, cache=cache)
assert not {{"torch", "transformers", "huggingface_hub"}} & sys.modules.keys()
"""
    subprocess.run([sys.executable, "-c", script], cwd=tmp_path, check=True)
    assert not (tmp_path / "cache").exists()


def saved_model(kind, folder):
    import torch
    from transformers import AutoConfig, AutoModel

    torch.manual_seed(0)
    resnet = {"embedding_size": 8, "hidden_sizes": [24], "depths": [1]}
    options = resnet if kind == "resnet" else TINY | {"patch_size": 14}
    model = AutoModel.from_config(AutoConfig.for_model(kind, **options)).eval()
    model.save_pretrained(folder)
    (folder / "preprocessor_config.json").write_text(json.dumps(PREPROCESSING))
    return model


@pytest.mark.parametrize("kind", ["dinov2", "vit", "resnet"])
def test_a_local_model_sees_each_image_alone_at_the_set_size(kind, drawn, set_of, tmp_path):
    import torch

    model = saved_model(kind, tmp_path / "model")
    settings = FeatureSettings(folder=str(tmp_path / "model"), size=28)
    vectors = features_of(set_of("some", drawn.crops[:3]), settings).vector
    pixels = np.asarray(drawn.crops[1].resize((28, 28), Image.Resampling.BICUBIC)) / 255
    pixels = (pixels - PREPROCESSING["image_mean"]) / PREPROCESSING["image_std"]
    options = {"interpolate_pos_encoding": True} if kind == "vit" else {}
    found = model(torch.tensor(pixels).float().permute(2, 0, 1)[None], **options)
    expected = found.pooler_output.flatten() if kind == "resnet" else found.last_hidden_state[0, 0]
    assert vectors.shape == (3, 24)
    assert vectors[1, : len(expected)] == pytest.approx(expected.tolist(), abs=1e-4)


def test_a_masked_autoencoder_sees_the_whole_picture_every_time(drawn, set_of, tmp_path):
    saved_model("vit_mae", tmp_path / "model")
    settings = FeatureSettings(folder=str(tmp_path / "model"), size=42)
    first, second = features_of(set_of("twice", drawn.crops[:1] * 2), settings).vector
    assert first == pytest.approx(second, abs=1e-4)


def test_models_that_cannot_be_used_are_refused_by_name(set_of, tmp_path):
    from transformers import Siglip2VisionConfig, Siglip2VisionModel

    images, folder = set_of("one", [PATTERN]), tmp_path / "model"
    Siglip2VisionModel(Siglip2VisionConfig(**TINY, intermediate_size=8)).save_pretrained(folder)
    (folder / "preprocessor_config.json").write_text(json.dumps(PREPROCESSING))
    with pytest.raises(InputError, match="NaFlex"):
        features_of(images, FeatureSettings(folder=str(folder)))
    (folder / "config.json").write_text('{"architecture": "resnet18", "pretrained_cfg": {}}')
    with pytest.raises(InputError, match="timm's format"):
        features_of(images, FeatureSettings(folder=str(folder)))


def test_a_filled_hub_cache_needs_no_network(tmp_path):
    commit = "a" * 40
    saved_model("dinov2", tmp_path / "home/hub/models--lab--tiny/snapshots" / commit)
    script = (
        "from pathlib import Path; from imaganation.labels.machine import fetch_backbone;"
        "from imaganation.config.labeller import FeatureSettings;"
        f"fetch_backbone(FeatureSettings(backbone='lab/tiny', revision='{commit}'), Path('cache'))"
    )
    offline = os.environ | {"HF_HUB_OFFLINE": "1", "HF_HOME": str(tmp_path / "home")}
    subprocess.run([sys.executable, "-c", script], cwd=tmp_path, env=offline, check=True)
    assert len(list(tmp_path.glob("cache/**/model.safetensors"))) == 1


def test_a_broken_model_folder_is_named(set_of, tmp_path):
    images, folder = set_of("one", [PATTERN]), tmp_path / "model"
    with pytest.raises(InputError, match=r"model: a model's folder needs config\.json"):
        features_of(images, FeatureSettings(folder=str(folder)))
    saved_model("dinov2", folder)
    (folder / "model.safetensors").write_bytes(b"cut short")
    with pytest.raises(InputError, match="not a vision model"):
        features_of(images, FeatureSettings(folder=str(folder)))


def test_weights_that_do_not_fit_the_model_are_not_replaced_by_random_ones(set_of, tmp_path):
    saved_model("dinov2", tmp_path / "model")
    config = json.loads((tmp_path / "model" / "config.json").read_text())
    (tmp_path / "model" / "config.json").write_text(json.dumps(config | {"num_hidden_layers": 2}))
    with pytest.raises(InputError, match="weights lack"):
        features_of(set_of("one", [PATTERN]), FeatureSettings(folder=str(tmp_path / "model")))


def test_describing_never_downloads(set_of):
    with pytest.raises(ImaganationError, match=r"siglip-base-patch16-224 is not in .*network"):
        features_of(set_of("one", [PATTERN]), FeatureSettings())


def test_a_failed_download_says_what_to_do(tmp_path):
    script = (
        "from pathlib import Path; from imaganation.labels.machine import fetch_backbone;"
        "from imaganation.config.labeller import FeatureSettings;"
        "fetch_backbone(FeatureSettings(), Path('cache'))"
    )
    offline = os.environ | {"HF_HUB_OFFLINE": "1", "HF_HOME": str(tmp_path / "home")}
    done = subprocess.run(
        [sys.executable, "-c", script], cwd=tmp_path, env=offline, capture_output=True, text=True
    )
    assert "labeller.features.folder" in done.stderr
    assert not list(tmp_path.rglob("fetched"))


@pytest.mark.parametrize(
    "settings",
    [{"backbone": "google/vit"}, {"revision": "main"}, {"backbone": "simple", "folder": "model"}],
)
def test_a_model_that_could_change_is_refused(settings):
    with pytest.raises(ValidationError, match="revision"):
        FeatureSettings(**settings)


@pytest.mark.slow
def test_the_pinned_backbone_gives_the_recorded_numbers_once_fetched(set_of, tmp_path):
    settings = FeatureSettings(backbone=DINOV2)
    fetch_backbone(settings, tmp_path / "first")
    moved = (tmp_path / "first").rename(tmp_path / "moved")
    vector = features_of(set_of("one", [PATTERN]), settings, moved).vector[0]
    assert (FEATURES_VERSION, vector[[0, 400]]) == (2, pytest.approx([-0.443, 0.326], abs=0.01))


@pytest.mark.parametrize("kind", ["EfficientNet", "MobileViT"])
def test_a_classifier_is_fed_by_its_own_processor(kind, drawn, set_of, tmp_path):
    import torch
    import transformers

    sizes = {
        "width_coefficient": 0.2,
        "depth_coefficient": 0.2,
        "hidden_dim": 256,
        "image_size": 64,
    }
    config = getattr(transformers, f"{kind}Config")(**sizes, initializer_range=0.3)
    torch.manual_seed(0)
    model = getattr(transformers, f"{kind}ForImageClassification")(config).eval()
    processor = getattr(transformers, f"{kind}ImageProcessorPil")()
    for part in model, processor:
        part.save_pretrained(tmp_path / "model")
    settings = FeatureSettings(folder=str(tmp_path / "model"), classifier=True)
    extract_features(set_of("a", drawn.crops[:2]), tmp_path / "f.parquet", settings, cache=tmp_path)
    logits = model(**processor(drawn.crops[:2], return_tensors="pt")).logits.detach().numpy()
    found = read_features(tmp_path / "f.parquet").vector[:, :2]
    assert np.abs(found - logits).max() < 0.1 * np.abs(logits[0] - logits[1]).max()


@pytest.mark.slow
def test_capitals_change_nothing_for_siglip_2(tmp_path):
    name = "google/siglip2-base-patch16-224"
    fetch_backbone(
        settings := FeatureSettings(backbone=name, revision=newest_commit(name)), tmp_path
    )
    upper, lower = embed_texts(["A photo of a Woman", "a photo of a woman"], settings, tmp_path)
    assert upper == pytest.approx(lower, abs=1e-5)
