import os
from pathlib import Path

import pytest
from filelock import FileLock

import imaganation.steps  # noqa: F401 (declares them)
from tests.studies import Study

os.environ.update(
    DVC_NO_ANALYTICS="1",
    AWS_EC2_METADATA_DISABLED="true",
    AWS_ACCESS_KEY_ID="testing",
    AWS_SECRET_ACCESS_KEY="testing",
    HF_HUB_DISABLE_TELEMETRY="1",
    ORT_DISABLE_TELEMETRY="1",
)
# Hundreds of processes start, and each would compile the package again.
os.environ.pop("PYTHONDONTWRITEBYTECODE", None)
# Tests run two at a time, and results on the CPU depend on the number of threads.
os.environ.setdefault("OMP_NUM_THREADS", "1")

ROOT = Path(__file__).parent.parent
# Models are downloaded once, though each test module has a cache of its own.
_CACHE = Path(os.environ.get("XDG_CACHE_HOME", "~/.cache")).expanduser()
os.environ.setdefault("HF_HOME", str(_CACHE / "huggingface"))


@pytest.fixture(scope="module", autouse=True)
def user_folders(tmp_path_factory):
    """Audits keep their votes among the user's data, and `forget` reaches every audit there."""
    home = tmp_path_factory.mktemp("home")
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("XDG_CACHE_HOME", str(home / "cache"))
        patch.setenv("XDG_DATA_HOME", str(home / "data"))
        yield home


@pytest.fixture(scope="session")
def real_data():
    """A folder with `congress/`, `fairface/` and `votes/`; docs/development.md describes it."""
    folder = Path(os.environ.get("IMAGANATION_TEST_DATA", ROOT.parent / "shared" / "data"))
    if not folder.is_dir():
        pytest.skip("no real test data: set IMAGANATION_TEST_DATA to its folder")
    return folder.resolve()


@pytest.fixture(scope="session")
def finished(tmp_path_factory):
    """The tiny study, run once for all tests and workers. Read it; `study` is a copy to change."""
    if ready := os.environ.get("IMAGANATION_TEST_STUDY"):
        return Study(Path(ready))
    shared = tmp_path_factory.getbasetemp()
    if "PYTEST_XDIST_WORKER" in os.environ:
        shared = shared.parent
    made = Study(shared / "finished")
    with FileLock(shared / "finished.lock"):
        if not made.folder.exists():
            made.init().run("imaganation", "run")
    assert (made / "results/report.html").exists(), "the tiny study failed in another worker"
    return made


@pytest.fixture
def study(finished, tmp_path):
    return finished.copy(tmp_path / "study")


@pytest.fixture(scope="session")
def classifier(tmp_path_factory):
    """A tiny model that takes a light picture for a woman, and a dark one for a man.

    Its logit grows evenly with the lightness, so it is unsure of a grey one.
    """
    import torch
    from transformers import ViTConfig, ViTForImageClassification

    sizes = {"hidden_size": 8, "num_attention_heads": 1, "intermediate_size": 8}
    config = ViTConfig(
        image_size=16,
        patch_size=16,
        num_hidden_layers=1,
        id2label={0: "Female", 1: "Male"},
        **sizes,
    )
    torch.manual_seed(0)
    model = ViTForImageClassification(config)
    optimiser = torch.optim.Adam(model.parameters(), 0.01)
    for step in range(400):
        greys = torch.rand(32) * 2 - 1
        logits = model(
            greys.view(-1, 1, 1, 1) + (torch.rand(32, 3, 16, 16) - 0.5) * (step % 2) / 2
        ).logits
        optimiser.zero_grad()
        ((logits.diff()[:, 0] + 8 * greys) ** 2).mean().backward()
        optimiser.step()
    model.save_pretrained(folder := tmp_path_factory.mktemp("classifier"))
    scaling = '{"size": 16, "image_mean": [0.5, 0.5, 0.5], "image_std": [0.5, 0.5, 0.5]}'
    (folder / "preprocessor_config.json").write_text(scaling)
    return folder


@pytest.fixture(scope="session")
def tiny_siglip(tmp_path_factory):
    from tests.tiny_siglip import save_tiny_siglip

    return save_tiny_siglip(tmp_path_factory.mktemp("siglip"))
