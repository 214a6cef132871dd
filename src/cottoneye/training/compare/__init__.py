"""Training networks side by side, and saying which of their differences are more than noise."""

from cottoneye.training.compare.job import compare

__all__ = ["compare"]
