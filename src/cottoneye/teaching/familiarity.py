"""Learning how far from its grade's taught seeds a seed may lie before it is unusual."""

from dataclasses import replace

import numpy as np
from scipy import linalg, special

from cottoneye.runtime.familiar import Familiar, Spread
from cottoneye.teaching.ridge import SPREAD_FLOOR

# By view: the share of the false flags that it may use, and the variance that is added in every direction.
_VIEWS = {"features": (0.25, 1.0), "colours": (0.75, 0.1)}
_CAP, _CAPPED_SPREAD = 0.93, 1.25  # The second makes up for the first, and for the long tails of real seeds.
_RANK, _MAX_ROWS = 24, 400


def learn_familiar(grades: np.ndarray, folds: np.ndarray, flagged: np.ndarray, **views: np.ndarray) -> Familiar:
    """Limits beyond which about the share `flagged` of each grade's held-out seeds lie.

    Each of the `views` is seeds × variants × values, with the variant that grading sees first.
    """
    spreads = {}
    for view, (share, shrinkage) in _VIEWS.items():
        for grade in np.unique(grades).tolist():
            values, fold = views[view][grades == grade], folds[grades == grade]
            if len(np.unique(fold)) > 1:
                held_out = [_fit(values[fold != one], shrinkage).distances(values[fold == one, 0]) for one in set(fold)]
                spread, limit = _fit(values, shrinkage), _limit(np.concatenate(held_out), share * flagged[grade])
                spreads[view, grade] = replace(spread, scale=spread.scale * np.sqrt(limit))
    return Familiar(spreads)


def _fit(values: np.ndarray, shrinkage: float) -> Spread:
    rows = values.reshape(-1, values.shape[-1])
    rows = rows[np.random.default_rng(0).permutation(len(rows))[:_MAX_ROWS]].astype(np.float32)
    mean, scale = rows.mean(0), rows.std(0) + SPREAD_FLOOR
    rows = (rows - mean) / scale / len(rows) ** 0.5
    variances, mixes = linalg.eigh(rows @ rows.T, subset_by_index=(len(rows) - min(_RANK, *rows.shape), len(rows) - 1))
    return Spread(mean, scale, rows.T @ mixes / np.sqrt(variances + shrinkage))


def _limit(distances: np.ndarray, share: float) -> float:
    """The cube roots of such distances are nearly normal. They are capped, so that mis-sorted seeds do not set it."""
    roots = np.cbrt(distances)
    roots = roots.clip(max=np.quantile(roots, _CAP))
    return max(float(roots.mean() - _CAPPED_SPREAD * roots.std() * special.ndtri(share)) ** 3, 1e-6)
