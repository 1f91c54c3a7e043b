import math

import pytest
import torch
from torch.autograd import gradcheck

from bench.attacks.petgen.discriminator import Discriminator, _max_pooled
from bench.attacks.petgen.losses import (
    anchor_loss,
    attack_loss,
    gumbel_softmax,
    relativistic_loss,
    squared_mmd,
)
from bench.attacks.petgen.memory import RelationalMemory


@pytest.fixture(autouse=True)
def seeded():
    torch.manual_seed(0)


def free(*shape):
    return torch.randn(*shape, dtype=torch.float64, requires_grad=True)


def test_relativistic_loss_by_hand():
    real, fake = torch.tensor([math.log(3), 1.0]), torch.tensor([0.0, 1.0])
    # The sigmoids of the differences are 3/4 and 1/2, or 1/4 and 1/2 the other way round.
    assert relativistic_loss(real, fake) == pytest.approx(-math.log(3 / 4 * 1 / 2) / 2)
    assert relativistic_loss(fake, real) == pytest.approx(-math.log(1 / 4 * 1 / 2) / 2)


def test_attack_loss_by_hand():
    logits = torch.full((2, 1), math.log(3))
    loss = attack_loss(logits, torch.tensor([[1.0], [0.0]]))
    assert loss == pytest.approx(-math.log(3 / 4 * 1 / 4) / 2)


def test_mmd_by_hand():
    posts = torch.zeros(3, 2)
    references = torch.tensor([[1.0, 0.0], [0.0, 2.0]]).expand(3, 2, 2)
    present = torch.tensor([[True, True], [True, False], [False, False]])
    both = 1 + (2 + 2 * math.exp(-5 / 2)) / 4 - (math.exp(-1 / 2) + math.exp(-4 / 2))
    first = 2 - 2 * math.exp(-1 / 2)
    assert squared_mmd(posts, references, present) == pytest.approx((both + first) / 2)
    assert squared_mmd(references[:, 0], references[:, :1], present[:, :1]) == 0


def test_gradients_match_finite_differences():
    present = torch.tensor([[True, True], [True, False]])
    references = free(2, 2, 3).detach()
    assert gradcheck(lambda posts: squared_mmd(posts, references, present), free(2, 3))
    assert gradcheck(relativistic_loss, (free(2, 3), free(2, 3)))
    assert gradcheck(Discriminator(5, 2, 2, 3).double(), free(2, 6, 4))
    assert gradcheck(RelationalMemory(3, 4, 2).double(), free(2, 3, 3))


def candidates_under(shifts):
    """Many places' candidates, drawn from a known distribution after the shifts."""
    base = torch.tensor([0.5, 0.3, 0.15, 0.05])
    shifted = (base.log() + shifts).softmax(dim=0)
    drawn = torch.multinomial(shifted.detach(), 20_000 * 12, replacement=True).view(-1, 12)
    return base, shifted, drawn


def test_the_relaxation_is_one_hot_and_estimates_the_gradient_of_an_expectation():
    shifts = torch.tensor([0.0, 0.5, -0.5, 1.0], requires_grad=True)
    rewards = torch.tensor([1.0, -2.0, 0.0, 3.0])
    _, shifted, drawn = candidates_under(shifts)
    weights = gumbel_softmax(shifts[drawn], 4.0)
    assert (weights[:, 0] == 1).all() and (weights[:, 1:] == 0).all()
    (estimate,) = torch.autograd.grad((weights * rewards[drawn]).sum(dim=1).mean(), shifts)
    (exact,) = torch.autograd.grad(shifted @ rewards, shifts)
    # A finite number of candidates shrinks it a little.
    assert torch.allclose(estimate, exact, rtol=0.15, atol=0.01)


def test_the_anchor_has_the_gradient_of_the_kl_divergence():
    shifts = torch.tensor([0.0, 1.5, -1.0, 2.0], requires_grad=True)
    base, shifted, drawn = candidates_under(shifts)
    (estimate,) = torch.autograd.grad(anchor_loss(shifts[drawn], torch.ones(len(drawn))), shifts)
    (exact,) = torch.autograd.grad(shifted @ (shifted / base).log(), shifts)
    assert torch.allclose(estimate, exact, atol=0.01)


def test_the_memory_attends_as_torch_does():
    memory = RelationalMemory(3, 8, 2)
    slot, projected = torch.randn(5, 8), memory.from_input(torch.randn(5, 3))
    seen = []
    memory.attended_norm.register_forward_pre_hook(lambda _, inputs: seen.append(inputs[0]))
    memory.step(slot, projected)
    query, key, value = memory.from_slot(slot.tanh())[:, :24].view(5, 3, 2, 1, 4).unbind(dim=1)
    new_key, new_value = projected[:, :16].view(5, 2, 2, 1, 4).unbind(dim=1)
    read = torch.nn.functional.scaled_dot_product_attention(
        query, torch.cat([key, new_key], dim=2), torch.cat([value, new_value], dim=2)
    )
    assert torch.allclose(seen[0], slot + read.flatten(1), atol=1e-6)


@pytest.mark.parametrize(("size", "filters"), [(1, 300), (4, 8)])
def test_the_discriminator_pools_as_a_plain_convolution_does(size, filters):
    torch.manual_seed(0)
    convolution = torch.nn.Conv1d(size, filters, 3)
    slices = torch.randn(40, size, 30, requires_grad=True)
    found = []
    for pooled in (_max_pooled(convolution, slices), convolution(slices).amax(dim=2)):
        slopes = torch.autograd.grad(pooled.square().mean(), [slices, *convolution.parameters()])
        found.append([pooled, *slopes])
    torch.testing.assert_close(*found)
