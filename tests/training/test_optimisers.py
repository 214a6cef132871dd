import pytest
import torch

from cottoneye.training.optimisers import Muon


@pytest.mark.parametrize("shape", [(16, 8, 3, 3), (32, 8, 1, 1)])
def test_muon_steps_equally_far_in_every_direction_of_the_gradient(shape):
    torch.manual_seed(0)
    kernel = torch.nn.Parameter(torch.zeros(shape))
    kernel.grad = torch.randn(shape) * torch.logspace(0, -1.3, shape[0]).view(-1, 1, 1, 1)
    Muon([kernel], lr=1, weight_decay=0).step()
    left, _, right = torch.linalg.svd(kernel.grad.flatten(1), full_matrices=False)
    lengths = left.T @ -kernel.detach().flatten(1) @ right.T
    assert (lengths - lengths.diag().diag()).abs().max() < 0.02
    assert lengths.diag().min() > 0.65 and lengths.diag().max() < 1.25
