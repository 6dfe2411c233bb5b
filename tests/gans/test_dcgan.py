import copy

import pytest
import torch
from torch.nn.functional import binary_cross_entropy

from imaganation.gans.dcgan import DcganGenerator, DcganOptions, Discriminator
from imaganation.gans.model import find_model
from tests.gans.tiny import build


def size(network):
    return sum(parameter.numel() for parameter in network.parameters())


def test_the_pytorch_variant_has_its_references_size():
    assert size(DcganGenerator(DcganOptions(), tensorflow=False)) == 3_576_704
    assert size(Discriminator(DcganOptions(), tensorflow=False)) == 2_765_568


def test_the_default_is_the_papers_variant():
    generator = find_model("dcgan").make_generator(DcganOptions())
    kernels = [tuple(w.shape) for w in generator.parameters() if w.ndim == 4]
    wide = [512, 256, 128, 64, 3]
    assert kernels == [(100, 512, 4, 4)] + [(*wide[n : n + 2], 5, 5) for n in range(4)]
    assert 0.99 < generator.noise(100).abs().max() <= 1


@pytest.mark.parametrize(("variant", "generator_steps"), [("tensorflow", 2), ("pytorch", 1)])
def test_steps_equal_the_textbook_loop(variant, generator_steps):
    model = build("dcgan", variant=variant)
    stock = build("dcgan", tuned=False, variant=variant)
    generator, discriminator = stock.generator, stock.discriminator
    for_g, for_d = (
        torch.optim.Adam(net.parameters(), 2e-4, (0.5, 0.999)) for net in (generator, discriminator)
    )

    def loss(images, label):
        return binary_cross_entropy(discriminator(images).sigmoid(), torch.full([4], label))

    for step, real in enumerate(torch.rand(4, 4, 3, 32, 32) * 2 - 1):
        torch.manual_seed(step)
        ours = model.step("both", real)
        torch.manual_seed(step)
        z = generator.noise(4)
        for_d.zero_grad()
        (told_apart := loss(real, 1.0) + loss(generator(z).detach(), 0.0)).backward()
        for_d.step()
        for _ in range(generator_steps):
            for_g.zero_grad()
            (fooled := loss(generator(z), 1.0)).backward()
            for_g.step()
        theirs = {"discriminator": told_apart, "generator": fooled}
        torch.testing.assert_close(ours, theirs, rtol=1e-4, atol=0)


def test_the_average_ramps_up_to_its_decay():
    model = build("dcgan", average=0.2)
    expected = copy.deepcopy(model.generator.layers[0].weight.data)
    for decay in (1 / 10, 2 / 11, 0.2, 0.2):
        model.generator.layers[0].weight.data.normal_()
        model.update_average()
        expected = decay * expected + (1 - decay) * model.generator.layers[0].weight.data
    torch.testing.assert_close(model.publish().layers[0].weight, expected)


def test_published_batch_norm_fits_the_published_weights():
    model = build("dcgan", average=0.9)
    published, z = model.publish(), model.generator.noise(512)
    sampled, in_training = published(z), published.train()(z)
    assert (sampled - in_training).norm() < 0.1 * in_training.norm()
