import pytest
import torch

from benchmarks.training import error, rehearse
from imaganation.gans.optimisers import TUNED
from tests.gans.tiny import VARIANTS, recipe


@pytest.mark.parametrize("variant", VARIANTS)
def test_losses_and_gradients_match_the_plain_path(variant):
    ours, theirs = (rehearse(*recipe(variant), tuned, steps=8) for tuned in (True, False))
    torch.testing.assert_close(ours[0], theirs[0], rtol=1e-3, atol=1e-6)
    assert len(ours[1]) == len(theirs[1]) > 8
    errors = sorted(map(error, ours[1], theirs[1]))
    # Now and then rounding tips a unit over a ReLU's kink, which shows in networks this narrow.
    assert errors[-3] < 1e-4 and errors[-1] < 0.05


@pytest.mark.parametrize(
    ("kind", "settings"), [(torch.optim.Adam, {"betas": (0.5, 0.9)}), (torch.optim.RMSprop, {})]
)
def test_the_optimisers_equal_torchs(kind, settings):
    def trained(make):
        torch.manual_seed(0)
        weights = [torch.randn(5, requires_grad=True) for _ in range(2)]
        optimiser = make(weights, lr=0.1, **settings)
        for step in range(6):
            # The second weight joins late, as a new level of ProGAN does.
            sum(w.sin().sum() for w in weights[: 1 + step // 3]).backward()
            optimiser.step()
            optimiser.zero_grad()
        return weights

    torch.testing.assert_close(trained(TUNED[kind]), trained(kind))
