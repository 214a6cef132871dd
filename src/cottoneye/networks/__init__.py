"""PyTorch networks, assembled from parts that a spec names."""

from cottoneye.core.errors import require_extra

require_extra("train", "torch")
