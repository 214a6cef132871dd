"""Ridge regression on several views of each seed, in which every grade weighs the same."""

import numpy as np
from scipy import linalg

from cottoneye.teaching.graph import Head

# What differs between views of one seed is no sign of its grade, so it is penalised this many times over.
_VIEW_PENALTY = 3
SPREAD_FLOOR = 0.02
"""Keeps a channel that hardly ever fires from being blown up by standardisation."""


def ridge(features: np.ndarray, grades: np.ndarray, chosen: np.ndarray, penalty: float) -> Head:
    """Fit to the `chosen` of seeds × views × features. The `penalty` is for each standardised feature."""
    views, size = features.shape[1:]
    targets = np.eye(grades.max() + 1, dtype=np.float32)[grades]
    weights = targets @ (1 / (targets[chosen].sum(0).clip(1) * targets.shape[1] * views))
    blocks = np.array_split(np.flatnonzero(chosen), -(-chosen.sum() // 256))
    mean = sum(weights[block] @ features[block].sum(1, dtype=np.float32) for block in blocks)

    def rows(block: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        root = np.sqrt(weights[block])[:, None]
        centred = (features[block] - mean) * root[:, None]
        centred += (_VIEW_PENALTY**0.5 - 1) * (centred - centred.mean(1, keepdims=True))
        return centred.reshape(-1, size), (targets[block] * root).repeat(views, 0)

    def priors(variances: np.ndarray) -> np.ndarray:
        return penalty * size * (np.sqrt(variances) + SPREAD_FLOOR) ** 2

    if chosen.sum() * views < size:  # The same solution, from the smaller of the two systems.
        x, y = rows(np.flatnonzero(chosen))
        spreads = np.sqrt(priors((x * x).sum(0)))
        x /= spreads
        weight = x.T @ _solve(x @ x.T, np.ones(len(x)), y) / spreads[:, None]
    else:
        scatter, signal = np.zeros((size, size), np.float32, "F"), np.zeros((size, targets.shape[1]), np.float32)
        for x, y in map(rows, blocks):
            scatter = linalg.blas.ssyrk(1, x.T, 1, scatter, overwrite_c=True)
            signal += x.T @ y
        weight = _solve(scatter, priors(scatter.diagonal()), signal)
    return weight, -mean @ weight


def _solve(square: np.ndarray, diagonal: np.ndarray, right: np.ndarray) -> np.ndarray:
    square[np.diag_indices(len(square))] += diagonal
    return linalg.cho_solve(linalg.cho_factor(square, overwrite_a=True, check_finite=False), right, check_finite=False)
