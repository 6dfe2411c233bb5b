import pytest
import torch
from hypothesis import assume, example, given, settings
from hypothesis import strategies as st

from imaganation.gans import kernels
from imaganation.gans.layers import Conv, ConvTranspose, Tanh, tune
from imaganation.gans.progan_networks import Down, Up


def derivatives(layer, x):
    """The output, the first derivatives, and the second ones that a gradient penalty takes."""
    x = x.clone().requires_grad_()
    y = layer(x)
    first = torch.autograd.grad(y.sin().sum(), [x, *layer.parameters()], create_graph=True)
    second = torch.autograd.grad(sum(g.square().sum() for g in first), [x, *layer.parameters()])
    return [y, *first, *second]


def assert_tuning_changes_nothing(layer, x):
    plain = derivatives(layer.double(), x.double())
    tuned = derivatives(tune(layer), x.double().contiguous(memory_format=torch.channels_last))
    torch.testing.assert_close(tuned, plain)


@settings(max_examples=150, deadline=None, derandomize=True)
@given(
    transposed=st.booleans(),
    channels=st.sampled_from([(3, 6), (6, 3), (6, 1), (5, 6), (5, 256), (256, 5), (3, 256)]),
    kernel=st.sampled_from([1, 3, 4, 5, 7]),
    stride=st.integers(1, 2),
    padding=st.integers(0, 3),
    size=st.tuples(st.integers(1, 9), st.integers(1, 9)),
    extra=st.booleans(),
)
@example(True, (100, 8), 4, 1, 0, (1, 1), False)
@example(False, (8, 1), 4, 1, 0, (4, 4), False)
@example(True, (8, 3), 4, 2, 1, (8, 8), False)
@example(True, (8, 3), 5, 2, 2, (8, 8), True)
@example(True, (24, 12), 4, 2, 1, (8, 6), False)
@example(True, (24, 12), 5, 2, 2, (8, 6), True)
@example(False, (12, 6), 4, 2, 1, (16, 18), False)
@example(False, (8, 3), 7, 1, 3, (8, 8), True)
def test_tuned_convolutions_equal_torchs(
    transposed, channels, kernel, stride, padding, size, extra
):
    assume(padding < kernel)
    torch.manual_seed(0)
    if transposed:
        assume((min(size) - 1) * stride + kernel > 2 * padding)
        layer = ConvTranspose(*channels, kernel, stride, padding, int(extra and stride == 2))
    else:
        assume(min(size) + 2 * padding >= kernel)
        mode = "reflect" if extra and padding < min(size) else "zeros"
        layer = Conv(*channels, kernel, stride, padding, padding_mode=mode)
    assert_tuning_changes_nothing(layer, torch.randn(2, channels[0], *size))


@pytest.mark.parametrize("avx2", [True, False])
def test_each_kind_of_processor_gets_the_same_gradients(monkeypatch, avx2):
    monkeypatch.setattr(kernels, "AVX2", avx2)
    torch.manual_seed(0)
    assert_tuning_changes_nothing(Conv(6, 12, 4, 2, 1), torch.randn(2, 6, 8, 8))


def test_tuned_tanh_has_torchs_values_and_slopes():
    x = torch.cat([torch.linspace(-12, 12, 2001), torch.tensor([-1e30, 1e30])]).requires_grad_()
    tuned, plain = tune(Tanh())(x), x.tanh()
    torch.testing.assert_close(tuned, plain, atol=1e-6, rtol=0)
    slopes = [torch.autograd.grad(y.sum(), x) for y in (tuned, plain)]
    torch.testing.assert_close(*slopes, atol=1e-6, rtol=0)


@pytest.mark.parametrize("kind", [Up, Down])
def test_resizing_folded_into_a_convolution_is_the_same_function(kind):
    torch.manual_seed(0)
    layer = kind(5, 6, 3)
    torch.nn.init.normal_(layer.bias)
    assert_tuning_changes_nothing(layer, torch.randn(2, 5, 6, 6))
