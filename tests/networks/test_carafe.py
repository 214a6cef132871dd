import itertools

import pytest
import torch
from torch.nn.functional import pixel_shuffle

from cottoneye.networks.carafe import Carafe


def by_definition(layer, features):
    batch, width, rows, columns = features.shape
    kernels = pixel_shuffle(layer.encoder(features), 2).softmax(1)
    result = torch.zeros(batch, width, 2 * rows, 2 * columns)
    for y, x, tap in itertools.product(range(2 * rows), range(2 * columns), range(25)):
        row, column = y // 2 + tap // 5 - 2, x // 2 + tap % 5 - 2
        if 0 <= row < rows and 0 <= column < columns:
            result[:, :, y, x] += kernels[:, tap, y, x, None] * features[:, :, row, column]
    return result


@pytest.mark.parametrize("size", [(1, 1), (2, 7), (6, 3)])
def test_values_and_gradients_are_those_of_a_plain_loop(size):
    torch.manual_seed(0)
    layer, features = Carafe(5), torch.randn(3, 5, *size, requires_grad=True)
    got, wanted = layer(features), by_definition(layer, features)
    torch.testing.assert_close(got, wanted)
    gradients = (torch.autograd.grad(result.square().sum(), features) for result in (got, wanted))
    torch.testing.assert_close(*gradients, rtol=1e-3, atol=1e-3)
