import pytest
import torch
from torch import nn

from cottoneye.networks.shufflenet import ShuffleStage


@pytest.mark.parametrize(("width", "depth"), [(256, 7), (12, 5), (10, 0)])
def test_routing_is_the_channel_shuffle_in_another_order(width, depth):
    torch.manual_seed(0)
    stage, features, half = ShuffleStage(4, width, depth, nn.Hardswish), torch.randn(2, 4, 6, 8), width // 2

    def shuffle(left, right):
        return torch.cat([left, right], 1).unflatten(1, (2, -1)).transpose(1, 2).flatten(1, 2)

    def in_branch_order(channels, branches):
        return channels[:, branches[0].argsort(stable=True)]

    mixed = shuffle(stage.left(features), stage.right(features))
    branches = shuffle(torch.zeros(1, half), torch.ones(1, half))
    for branch, unit in enumerate(stage.units, 2):
        mixed = shuffle(mixed[:, :half], unit(in_branch_order(mixed[:, half:], branches[:, half:])))
        branches = shuffle(branches[:, :half], torch.full((1, half), branch))
    torch.testing.assert_close(stage(features), in_branch_order(mixed, branches))
