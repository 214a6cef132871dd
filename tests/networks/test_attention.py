import io
import itertools

import onnxruntime
import pytest
import torch
from torch.nn.functional import pad

from cottoneye.networks.attention import SelfAttention


@pytest.fixture
def layer():
    torch.manual_seed(0)
    return SelfAttention(width=6, heads=2, reach=2, window=4).requires_grad_(False)


def by_definition(layer, features):
    query, key, value = (part(features).unflatten(1, (2, 3)) for part in (layer.query, layer.key, layer.value))
    cells, result = list(itertools.product(*map(range, features.shape[2:]))), torch.empty_like(value)
    for y, x in cells:
        logits = []
        for row, column in cells:
            down, across = (min(max(offset, -2), 2) + 2 for offset in (row - y, column - x))
            coded = key[..., row, column] + layer.row_codes[down] + layer.column_codes[across]
            logits.append((query[..., y, x] * coded).sum(2, keepdim=True) / 3**0.5)
        result[..., y, x] = (torch.stack(logits, 3).softmax(3) * value.flatten(3)).sum(3)
    return result.flatten(1, 2)


@pytest.mark.parametrize("size", [(1, 1), (4, 3), (2, 4)])
def test_a_map_within_the_window_attends_to_all_of_itself(layer, size):
    features = torch.randn(2, 6, *size)
    torch.testing.assert_close(layer(features), by_definition(layer, features))


def test_a_larger_map_is_cut_into_equal_windows(layer):
    features = torch.randn(2, 6, 5, 11)
    bands = pad(features, (0, 1, 0, 1)).split(3, 2)
    wanted = torch.cat([torch.cat([by_definition(layer, part) for part in band.split(4, 3)], 3) for band in bands], 2)
    torch.testing.assert_close(layer(features), wanted[..., :5, :11])


@pytest.mark.filterwarnings("ignore")
def test_the_exported_graph_cuts_windows_that_the_example_did_not_have(layer):
    file, features = io.BytesIO(), torch.randn(2, 6, 5, 11)
    axes = {"map": [0, 2, 3]}
    torch.onnx.export(layer, (torch.randn(1, 6, 2, 2),), file, input_names=["map"], dynamic_axes=axes, dynamo=False)
    (got,) = onnxruntime.InferenceSession(file.getvalue()).run(None, {"map": features.numpy()})
    torch.testing.assert_close(torch.from_numpy(got), layer(features))
