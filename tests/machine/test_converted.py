"""The 8-bit backbone: one arithmetic, whatever runs it."""

import builtins
import os

import numpy as np
import pytest
import torch
from PIL import Image
from pydantic import ValidationError

from imaganation.config.labeller import DINOV2, FeatureSettings
from imaganation.engine.tolerance import VECTORS
from imaganation.errors import InputError
from imaganation.labels.machine import fetch_backbone
from imaganation.labels.machine.backbone import load_backbone
from imaganation.labels.machine.converted import (
    GRAPH,
    convert_backbone,
    in_onnx_runtime,
    in_torch,
    load_converted,
)
from imaganation.labels.machine.quantised import QuantisedLinear
from tests.machine.test_features import saved_model

CPU = torch.device("cpu")
RANDOM = np.random.default_rng(0)
PICTURES = [
    Image.fromarray(RANDOM.integers(0, 256, (n, n, 3), np.uint8)).resize((64, 64))
    for n in (1, 2, 3, 5, 9, 20)
]


@pytest.fixture(scope="module")
def settings(tiny_siglip):
    return FeatureSettings(folder=str(tiny_siglip), precision="int8")


@pytest.fixture(scope="module")
def converted(settings, tmp_path_factory):
    convert_backbone(settings, out := tmp_path_factory.mktemp("converted"), cache=out)
    return out


def test_only_the_model_whose_accuracy_was_measured_is_in_8_bits_unasked():
    assert FeatureSettings().quantised
    others = {"backbone": DINOV2}, {"folder": "x"}, {"revision": "a" * 40}, {"precision": "float32"}
    assert not any(FeatureSettings(**one).quantised for one in others)
    with pytest.raises(ValidationError, match="CLIP or SigLIP"):
        FeatureSettings(backbone="simple", precision="int8")


def test_both_runtimes_do_the_same_sums_and_stay_near_single_precision(
    settings, converted, tiny_siglip
):
    fast = in_onnx_runtime(tiny_siglip, converted)(PICTURES)
    same = in_torch(tiny_siglip, converted, CPU)(PICTURES)
    exact = load_backbone(settings, converted)(PICTURES)
    rounding = np.linalg.norm(fast - exact, axis=1)
    assert rounding.min() > 1e-4 and rounding.max() < 0.03
    assert np.median(np.linalg.norm(fast - same, axis=1)) < rounding.min() / 10
    assert np.linalg.norm(exact[0] - exact[1]) > 0.3


def test_a_picture_owes_nothing_to_the_others_in_its_batch(converted, tiny_siglip):
    fast, same = in_onnx_runtime(tiny_siglip, converted), in_torch(tiny_siglip, converted, CPU)
    assert (fast(PICTURES)[3] == fast(PICTURES[3:4])[0]).all()
    assert same(PICTURES)[3] == pytest.approx(same(PICTURES[3:4])[0], abs=1e-3)


def test_no_two_neighbouring_products_can_overflow_16_bits():
    weight = torch.cat([torch.randn(50, 64), torch.ones(1, 64), -torch.ones(1, 64)])
    whole = QuantisedLinear(weight, torch.zeros(52)).weight.int()
    assert 255 * (whole[::2] + whole[1::2]).abs().max() < 2**15 < 255 * 2 * whole.abs().max()


def test_converting_again_gives_the_same_bytes_and_no_path(settings, converted, tmp_path):
    convert_backbone(settings, tmp_path, cache=tmp_path)
    for file in converted.iterdir():
        assert file.read_bytes() == (tmp_path / file.name).read_bytes()
    assert b".py" not in (converted / GRAPH).read_bytes()


def test_a_model_that_cannot_be_exported_runs_in_torch(
    settings, converted, tmp_path, monkeypatch, caplog
):
    def refuse(*_, **__):
        raise torch.onnx.OnnxExporterError("an unknown operator")

    monkeypatch.setattr(torch.onnx, "export", refuse)
    convert_backbone(settings, tmp_path, cache=tmp_path)
    assert "will run in torch" in caplog.text and not (tmp_path / GRAPH).exists()
    slow, fast = (load_converted(settings, one, one)(PICTURES) for one in (tmp_path, converted))
    assert slow == pytest.approx(fast, abs=VECTORS * float(abs(fast).max()))


def test_another_kind_of_model_is_refused(tmp_path):
    saved_model("dinov2", tmp_path)
    with pytest.raises(InputError, match="this is a `dinov2`"):
        convert_backbone(
            FeatureSettings(folder=str(tmp_path), precision="int8"), tmp_path, cache=tmp_path
        )


def test_telemetry_is_off_before_the_runtime_is_imported(
    settings, tiny_siglip, tmp_path, monkeypatch
):
    usual, seen = builtins.__import__, []

    def watched(name, *arguments, **options):
        if name.startswith("onnxruntime"):
            seen.append(os.environ.get("ORT_DISABLE_TELEMETRY"))
            raise ImportError(name)
        return usual(name, *arguments, **options)

    monkeypatch.setenv("ORT_DISABLE_TELEMETRY", "0")
    monkeypatch.setattr(builtins, "__import__", watched)
    convert_backbone(settings, tmp_path, cache=tmp_path)
    with pytest.raises(ImportError):
        in_onnx_runtime(tiny_siglip, tmp_path)
    assert seen == ["1"]


@pytest.mark.skipif(not torch.cuda.is_available(), reason="needs a CUDA GPU")
def test_a_gpu_gives_the_processors_features(converted, tiny_siglip):
    there = in_torch(tiny_siglip, converted, torch.device("cuda"))(PICTURES)
    here = in_onnx_runtime(tiny_siglip, converted)(PICTURES)
    assert there == pytest.approx(here, abs=VECTORS * float(abs(here).max()))


@pytest.mark.slow
def test_the_default_model_keeps_its_features_in_8_bits(drawn, tmp_path):
    fetch_backbone(settings := FeatureSettings(), tmp_path)
    convert_backbone(settings, tmp_path, cache=tmp_path)
    fast = load_converted(settings, tmp_path, tmp_path)(drawn.crops[:4])
    exact = load_backbone(settings, tmp_path)(drawn.crops[:4])
    assert (tmp_path / GRAPH).exists() and (fast * exact).sum(axis=1).min() > 0.98
