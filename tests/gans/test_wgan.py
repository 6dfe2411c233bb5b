from itertools import pairwise

import pytest
import torch

from imaganation.errors import InputError
from imaganation.gans.model import find_model, gradient_penalty
from tests.gans.tiny import CPU, build


def critic_runs(model):
    ends = [step for step, move in enumerate(model.schedule(), 1) if move.kind == "both"]
    return [end - start for start, end in pairwise([0, *ends])]


def test_the_critic_schedule_of_a_paper_sized_run():
    kind = find_model("wgan")
    model = kind(kind.Options(width=2), 17_245, CPU)
    runs = critic_runs(model)
    assert [n for n, run in enumerate(runs) if run == 100] == [*range(25), 500, 1000, 1500, 2000]
    assert set(runs) == {5, 100}
    assert model.facts() == {"generator_steps": 2143}


def test_the_penalty_needs_no_long_runs():
    assert set(critic_runs(build("wgan-penalty", images_shown=8000, critic_warmup=25))) == {2}


def test_a_budget_that_never_reaches_the_generator_is_refused():
    with pytest.raises(InputError, match="first step after 400 images"):
        build("wgan", critic_warmup=25)


@pytest.mark.parametrize(("variant", "clipped"), [("wgan", True), ("wgan-penalty", False)])
def test_all_of_the_critic_is_clipped_before_it_scores(variant, clipped):
    model, largest = build(variant), []
    weights = list(model.critic.parameters())
    model.critic.layers[0].register_forward_pre_hook(
        lambda *_: largest.append(max(w.abs().max().item() for w in weights))
    )
    for _ in range(2):
        model.step("critic", torch.rand(4, 3, 32, 32))
    assert largest == pytest.approx([0.01] * 2) if clipped else min(largest) > 0.9


def test_only_the_last_step_of_a_run_moves_the_generator():
    model = build("wgan")
    weight = model.generator.layers[0].weight
    before = weight.clone()
    model.step("critic", torch.rand(4, 3, 32, 32))
    assert weight.equal(before)
    model.step("both", torch.rand(4, 3, 32, 32))
    assert not weight.equal(before)


def test_the_penalty_of_a_linear_critic_is_its_slopes_distance_from_one():
    slope = torch.full((3, 2, 2), 3 / 12**0.5, requires_grad=True)
    real, fake = torch.rand(2, 5, 3, 2, 2)
    penalty = gradient_penalty(lambda x: (x * slope).sum((1, 2, 3)), real, fake)
    penalty.backward()
    assert penalty.item() == pytest.approx((3 - 1) ** 2)
    torch.testing.assert_close(slope.grad, 2 * (3 - 1) * slope.detach() / 3)


def test_with_the_penalty_the_critic_scores_each_image_alone():
    critic, images = build("wgan-penalty").critic, torch.rand(4, 3, 32, 32)
    torch.testing.assert_close(critic(images)[:2], critic(images[:2]))
