import pytest
import torch

from imaganation.gans.augment import augment
from tests.gans.tiny import build


@pytest.fixture(autouse=True)
def seeded():
    torch.manual_seed(0)


def test_colour_leaves_half_the_images_alone_and_the_mean_colour_too():
    images = torch.tensor([0.5, 0.1, -0.2]).view(1, 3, 1, 1) + 0.1 * torch.randn(20_000, 3, 2, 2)
    changed = augment(images, ["colour"])
    assert (changed == images).flatten(1).all(1).float().mean() == pytest.approx(0.5, abs=0.02)
    torch.testing.assert_close(changed.mean((0, 2, 3)), images.mean((0, 2, 3)), atol=0.01, rtol=0)


def test_translation_shifts_by_up_to_an_eighth_and_fills_with_grey():
    image = torch.rand(3, 16, 16) + 1
    padded = torch.nn.functional.pad(image, [2] * 4)
    shifts = torch.stack([padded[:, i : i + 16, j : j + 16] for i in range(5) for j in range(5)])
    moved = augment(image.expand(300, -1, -1, -1), ["translation"])
    assert moved.unique(dim=0).equal(shifts.unique(dim=0))


def test_cutout_hides_up_to_a_quarter():
    hidden = 1 - augment(torch.ones(300, 3, 16, 16), ["cutout"]).mean((1, 2, 3))
    assert hidden.max() == 1 / 4
    assert hidden.min() >= 1 / 16


@pytest.mark.parametrize("kind", ["colour", "translation", "cutout"])
def test_gradients_pass_through(kind):
    def changed(images):
        torch.manual_seed(1)
        return augment(images, [kind])

    images, direction = torch.randn(4, 3, 8, 8, requires_grad=True), torch.randn(4, 3, 8, 8)
    changed(images).square().sum().backward()
    slope = (changed(images + direction).square() - changed(images - direction).square()).sum() / 2
    assert (images.grad * direction).sum().item() == pytest.approx(slope.item(), rel=1e-3)


@pytest.mark.parametrize("variant", ["dcgan", "wgan", "progan"])
def test_real_and_generated_images_are_both_augmented(variant):
    """If one side were not, the generator would learn to paint the augmentation."""
    model, seen = build(variant, augment=["cutout"]), []
    judge = model.critic.layers[0] if variant == "wgan" else model.discriminator
    judge.register_forward_pre_hook(lambda _, inputs: seen.extend(inputs[0].split(4)))
    *_, move = (move for move in model.schedule() if move.kind != "critic")
    model.begin(move)
    model.step(move.kind, torch.rand(4, 3, 32, 32) + 0.1)
    # The gradient penalty looks at a blend of the two.
    assert sum((batch == 0).any() for batch in seen) >= len(seen) - (variant == "progan") >= 3
