"""From what the levels saw to each object once.

An object is in the network's range at three or four levels, and its confidence is their mean, counting 0 for one that
did not see it. So what only looks like a seed at one size, such as a dish from afar or a spot from close by, loses.
"""

from collections.abc import Sequence

import numpy as np

from cottoneye.core import boxes, outlines
from cottoneye.runtime.finder.cells import FOREIGN, LONGEST_PX, SHORTEST_PX, WHOLE
from cottoneye.runtime.finder.levels import Level

MIN_CONFIDENCE = 0.35
# A small, flat piece can be less sure. So is many an edge of something else, so a faint object must lie apart.
_FAINTEST, _APART = 0.2, 1.8  # The second is from the other's outline to its own middle, in its radii.
_SAME_OBJECT = 0.5  # The mean distance between the points of two outlines, in radii.
_WITHIN = 0.55  # An outline with this share inside a larger one cannot be an object beside it.
_FRAGMENT_REACH = 1.45  # A fragment of two colours can pass for two, so what clings to one is taken as within it.
_PRECISE_SHARES = (0.1, 0.4, 0.65, 1)  # Of the longest outline: where precision starts, is full, and ends.
_RIVAL = 0.9  # Of an outline's confidence: what an object within it needs to count against it.
_CRUMB_CLAIM = 0.6
_MEMBER_SHARE, _FILLED = 0.25, 0.22  # Of a clump's area: the most that one seed has, and the least that all must.
_ON_A_CARD = 0.15  # A seed under this share of a foreign object's area lies on it, and is no part of it.
_SAMPLED = np.sqrt((np.arange(outlines.POINTS) % 4 + 0.5) / 4)[:, None]  # Spreads points evenly within an outline.


def vote(levels: Sequence[Level]) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """The outline, confidence and nature of each object, and of faint ones under `MIN_CONFIDENCE` that lie apart."""
    edges, confidence, natures = (
        np.concatenate([getattr(level, name) for level in levels]) for name in ("outlines", "confidence", "natures")
    )
    if not len(edges):
        return edges, confidence, natures
    scales = np.array([level.scale for level in levels])
    level_of = np.repeat(np.arange(len(levels)), [len(level.outlines) for level in levels])
    centres, radii, axes = outlines.ellipses(edges)
    trust = _trust(radii, scales)
    strength = confidence * trust[np.arange(len(edges)), level_of]
    leaders, group = np.unique(_leaders(edges, centres, radii, axes, strength), return_inverse=True)

    votes = np.zeros((len(leaders), len(levels)))
    np.maximum.at(votes, (group, level_of), confidence)
    voted = (votes * trust[leaders]).sum(1) / trust[leaders].sum(1)
    order = np.argsort(group, kind="stable")
    starts = group[order].searchsorted(np.arange(len(leaders)))

    def mean(values: np.ndarray, weights: np.ndarray) -> np.ndarray:
        weights = (weights / np.bincount(group, weights)[group]).astype(np.float32)
        return np.add.reduceat((values.T * weights).T[order], starts)

    seen = voted >= _FAINTEST
    # An outline is coarse where the object is small, and falls short where it is nearly too long.
    length_px = 2 * mean(radii, confidence)[group, 0] * scales[level_of]
    precision = np.interp(length_px / LONGEST_PX, _PRECISE_SHARES, (1e-4, 1, 1, 0.02))
    edges, voted = mean(edges, confidence**2 * precision)[seen], voted[seen]
    natures, kept = mean(natures, strength * scales[level_of])[seen], voted >= MIN_CONFIDENCE
    faint = ~kept
    kept[kept] = _not_nested(edges[kept], voted[kept], natures[kept])
    if faint.any():
        kept[kept | faint] |= _apart(edges[kept | faint], voted[kept | faint])
    return edges[kept], voted[kept], natures[kept]


def _apart(edges: np.ndarray, confidence: np.ndarray) -> np.ndarray:
    """Mark the outlines that have no surer one near them."""
    centres, radii, _ = outlines.ellipses(edges)
    first, second = _neighbours(centres, (1 + _APART) * radii[:, 0])
    near = np.linalg.norm(centres[first] - centres[second], axis=1) < radii[first, 0] + _APART * radii[second].mean(1)
    return ~np.isin(np.arange(len(edges)), second[near & (confidence[first] > confidence[second])])


def _trust(radii: np.ndarray, scales: np.ndarray) -> np.ndarray:
    """Objects × levels: the weight of each level's vote, which grows with the detail until the object is too long."""
    length_px, width_px = 2 * radii.T[..., None] * scales
    fits = np.interp(length_px / LONGEST_PX, (0.92, 1.1), (1, 1e-9))
    return fits * (width_px - SHORTEST_PX).clip(1e-3 * width_px)


def _neighbours(centres: np.ndarray, reach: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """All pairs in which the second centre lies within the first one's reach, across and down."""
    pairs = []
    for rows, columns in boxes.bands(boxes.from_centres(centres, 2 * reach[:, None]), np.tile(centres, 2)):
        across, down = (np.abs(axis[rows, None] - axis[columns]) <= reach[rows, None] for axis in centres.T)
        first, second = np.nonzero(across & down)
        pairs.append((rows[first], columns[second]))
    first, second = map(np.concatenate, zip(*pairs, strict=True))
    return first, second


def _leaders(
    edges: np.ndarray, centres: np.ndarray, radii: np.ndarray, axes: np.ndarray, strength: np.ndarray
) -> np.ndarray:
    """For each outline, the strongest of those that show the same object."""
    order = strength.argsort()
    rank = order.argsort()
    first, second = _neighbours(centres, _SAME_OBJECT * radii[:, 0])
    first, second = first[rank[first] > rank[second]], second[rank[first] > rank[second]]
    apart = (edges[first, ::4] - edges[second, ::4]) @ outlines.stretches(1 / radii, axes)[first]
    alike = np.linalg.norm(apart, axis=2).mean(1) < _SAME_OBJECT
    np.maximum.at(rank, second[alike], rank[first[alike]])
    leaders = order[rank]
    while (leaders != leaders[leaders]).any():
        leaders = leaders[leaders]
    return leaders


def _not_nested(edges: np.ndarray, confidence: np.ndarray, natures: np.ndarray) -> np.ndarray:
    """Where outlines lie within a larger one, keep either it or them: a cracked seed, or else seeds in a dish."""
    kept, areas = np.ones(len(edges), bool), outlines.areas(edges)
    if not len(edges):
        return kept
    foreign = natures[:, FOREIGN] > 0.5
    # A dish holds whole seeds, but the spots on a seed look like crumbs or dirt.
    claims = confidence * (_CRUMB_CLAIM + (1 - _CRUMB_CLAIM) * natures[:, WHOLE])
    centres, radii, axes = outlines.ellipses(edges)
    first, second = _neighbours(centres, radii[:, 0])
    ways = np.einsum("ni,nij->nj", centres[second] - centres[first], axes[first]) / radii[first]
    smaller = (areas[second] < areas[first]) & (np.linalg.norm(ways, axis=1) < _FRAGMENT_REACH)
    within: dict[int, list[int]] = {}
    for outer, one in zip(first[smaller].tolist(), second[smaller].tolist(), strict=True):
        within.setdefault(outer, []).append(one)
    for outer in sorted(within, key=areas.__getitem__):
        inner = np.array(within[outer])[kept[within[outer]]]
        points = centres[inner, None] + (edges[inner] - centres[inner, None]) * _SAMPLED
        both_broken = np.maximum(natures[inner, WHOLE], natures[outer, WHOLE]) < 0.5
        points[both_broken] = centres[outer] + (points[both_broken] - centres[outer]) / _FRAGMENT_REACH
        inner = inner[outlines.holds(edges[outer], points).mean(1) > _WITHIN]
        shares = areas[inner] / areas[outer]
        if foreign[outer]:
            lying = ~foreign[inner] & (shares < _ON_A_CARD)
            if 2 * lying.sum() > (~foreign).sum():  # What most of the seeds lie on is their ground.
                kept[outer] = False
                continue
            inner, shares = inner[~lying], shares[~lying]
        # A seed has any number of faint spots, so what is far less sure than the whole counts for nothing.
        rivals = claims[inner] > _RIVAL * confidence[outer]
        outweighed = (1.4 * np.sqrt(shares)).clip(0.4, 1) @ (rivals * claims[inner] ** 2) > confidence[outer] ** 2
        # From afar a clump is a sure seed, but no seed's coat is filled with other seeds.
        filled = (shares * (shares < _MEMBER_SHARE)) @ (confidence * natures[:, WHOLE])[inner] > _FILLED
        if outweighed or filled:
            kept[outer] = False
        else:
            kept[inner] = False
    return kept
