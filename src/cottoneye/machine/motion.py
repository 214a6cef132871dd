"""Where tracked objects are, and which new box is which, from the motion that they all share.

Along each image axis an object moves by the shared shift times its own gain (nearer things move faster), by the shared
warp that a turning camera gives the picture, and by a slow drift of its own. A Kalman filter per object and axis holds
place, gain and drift. Lengths are in object sizes and rates are per second, so any resolution and frame rate will do.
"""

from typing import NamedTuple

import numpy as np
from scipy.optimize import linear_sum_assignment

BOX_NOISE = 0.07
"""Spread of a detector's box centres."""
SIDE_NOISE = 0.12
"""Spread of the logarithm of a box's width or height."""
WANDER = 0.2
"""How far an object strays from its model in a second."""
GAIN_SPREAD, GAIN_WANDER = 0.22, 0.03
DRIFT_SPREAD, DRIFT_LASTS_S = 0.2, 2.0
JOLT, JOLT_SHARE = 0.15, 0.1
"""How far the shared shift may differ from the one expected: in sizes, and as a share of itself."""
SPEED_WANDER = 1.0
"""How far the shared speed strays in a second, unless the boxes show more."""
WARP_SHARE, WARP_TRUST, WARP_LASTS_S = 0.5, 0.4, 1.0
"""The warp's jolts as a share of the shift's, how much of each carries on, and for how long."""
SEEN_ODDS, HIDDEN_ODDS, TENTATIVE_SHARE = 8.0, 0.7, 0.15
"""The odds of finding an object that the last frame showed, or hid. Before it is confirmed they are a share of that."""
TRUSTED_S = 1.0
"""How long a confirmed track vouches for the shared velocity. With none, any shift is taken sooner than no match."""
NEWCOMERS = 2e-4
"""Density of new and false boxes of a like shape, per square size, which a match has to beat."""
CLOSE, QUORUM = 0.5, 4
"""A match is no accident if it is this near to its prediction, or to a shift on which this many agree."""
VOTERS, BALLOTS = 12, 48
"""How many tracks, and pairs of them with a box, decide the shared shift."""


class _Prediction(NamedTuple):
    step_s: float
    area: float
    """Of the usual object."""
    terms: np.ndarray
    """Of the warp, at each track."""
    jolt: float
    """The variance of the shared shift."""


class _Matching(NamedTuple):
    tracks: np.ndarray
    boxes: np.ndarray
    close: np.ndarray
    surprise: np.ndarray
    """How the shared shift differs from the one predicted."""


class Motion:
    """The filters of all tracks, as arrays whose first two axes are track and image axis."""

    def __init__(self) -> None:
        self.sides = np.empty((0, 2))
        self._state = np.empty((0, 2, 3))
        self._covariance = np.empty((0, 2, 3, 3))
        self._velocity, self._proven_velocity = np.zeros(2), np.zeros(2)
        self._velocity_variance = 0.0
        self._warp = np.zeros((2, 4))

    @property
    def centres(self) -> np.ndarray:
        return self._state[..., 0]

    @property
    def doubt(self) -> np.ndarray:
        """The spread of each place, in sizes."""
        return (self._covariance[..., 0, 0].prod(1) / self.sides.prod(1) ** 2) ** 0.25

    def add(self, centres: np.ndarray, sides: np.ndarray) -> None:
        state, covariance = np.zeros((len(centres), 2, 3)), np.zeros((len(centres), 2, 3, 3))
        state[..., 0], state[..., 1] = centres, 1
        covariance[..., 0, 0] = (BOX_NOISE * sides) ** 2
        covariance[..., 1, 1] = GAIN_SPREAD**2
        covariance[..., 2, 2] = DRIFT_SPREAD**2 * sides.prod(1, keepdims=True)
        self._state = np.concatenate([self._state, state])
        self._covariance = np.concatenate([self._covariance, covariance])
        self.sides = np.concatenate([self.sides, sides])

    def keep(self, mask: np.ndarray) -> None:
        self._state, self._covariance, self.sides = self._state[mask], self._covariance[mask], self.sides[mask]

    def step(
        self,
        centres: np.ndarray,
        sides: np.ndarray,
        step_s: float,
        view: np.ndarray,
        unseen_s: np.ndarray,
        confirmed: np.ndarray,
    ) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """Advance by `step_s` and take in the boxes of a frame, whose own box is `view`.

        `unseen_s` is each track's age at the frame before. Returns the matched tracks, their boxes, and which of the
        matches are no accident.
        """
        none = np.empty(0, int), np.empty(0, int), np.empty(0, bool)
        if not len(self.sides):
            return none
        odds = np.where(unseen_s == 0, SEEN_ODDS, HIDDEN_ODDS / (1 + unseen_s))
        odds *= np.where(confirmed, 1, TENTATIVE_SHARE)
        trusted = confirmed & (unseen_s < TRUSTED_S)
        prediction = self._predict(step_s, view, odds)
        matching = self._match(centres, sides, view, odds, trusted, prediction) if len(centres) else None
        if matching is None or not len(matching.tracks):
            # An error in the velocity adds up for as long as nothing is seen.
            self._covariance[..., 0, 0] += self._velocity_variance * step_s * (2 * unseen_s[:, None] + step_s)
            return none

        tracks, boxes, close, surprise = matching
        self._resize(tracks, sides[boxes])
        noise = (BOX_NOISE * sides[boxes]) ** 2
        since_s = step_s + unseen_s[tracks].min()  # The surprise has built up since then.
        self._correct_shared(tracks, centres[boxes], noise, surprise, prediction._replace(step_s=since_s))
        self._correct_each(tracks, centres[boxes], noise)
        if close.any():
            self._proven_velocity = self._velocity.copy()
        elif not trusted.any():
            self._warp[:] = 0
        return tracks, boxes, close

    def _match(
        self,
        centres: np.ndarray,
        sides: np.ndarray,
        view: np.ndarray,
        odds: np.ndarray,
        trusted: np.ndarray,
        prediction: _Prediction,
    ) -> _Matching:
        """Vote on the shared shift, and then pair tracks with boxes. The axes here are image axis, track and box."""
        gaps = centres.T.copy()[:, None] - self.centres.T.copy()[..., None]
        variance = (self._covariance[..., 0, 0] + (BOX_NOISE * self.sides) ** 2).T.copy()[..., None]
        unlike = np.log(sides.T.copy())[:, None] - np.log(self.sides.T.copy())[..., None]
        # Student's t, as a leaf or the frame's edge can halve a box.
        unlike = 1 + unlike * unlike / (3 * SIDE_NOISE**2)
        like = (unlike[0] * unlike[1]) ** -2
        prior = like * (odds * self.sides.prod(1) / NEWCOMERS)[:, None]

        crowding = len(centres) / (view[2:] - view[:2]).prod()
        fallback = None if trusted.any() else (self._proven_velocity - self._velocity) * prediction.step_s
        surprise = _vote(gaps, variance, prior, like / crowding, odds, trusted, prediction.jolt, fallback)
        gaps -= (self._state[..., 1] * surprise).T[..., None]
        variance += BOX_NOISE**2 * prediction.area + (GAIN_SPREAD * surprise[:, None, None]) ** 2
        worth = np.log(np.maximum(prior * _density(gaps, variance), 1))
        tracks, boxes = linear_sum_assignment(worth, maximize=True)
        tracks, boxes = (index[worth[tracks, boxes] > 0] for index in (tracks, boxes))

        near = CLOSE**2 * sides[boxes].prod(1)
        close = ((centres[boxes] - self.centres[tracks]) ** 2).sum(1) < near
        if (agreed := (gaps[:, tracks, boxes] ** 2).sum(0) < near).sum() >= QUORUM:
            close |= agreed
        return _Matching(tracks, boxes, close, surprise)

    def _move(self, shift: np.ndarray, warped: np.ndarray, step_s: float = 0.0) -> None:
        change = np.array([[[1, part, step_s], [0, 1, 0], [0, 0, np.exp(-step_s / DRIFT_LASTS_S)]] for part in shift])
        self._state = (change @ self._state[..., None])[..., 0]
        self._state[..., 0] += warped.T
        self._covariance = change @ self._covariance @ change.transpose(0, 2, 1).copy()

    def _predict(self, step_s: float, view: np.ndarray, odds: np.ndarray) -> _Prediction:
        area = float(self.sides.prod(1) @ odds / odds.sum())
        x, y = ((2 * self.centres.clip(view[:2], view[2:]) - view[:2] - view[2:]) / (view[2:] - view[:2]).max()).T
        # These terms span the flow of a plane under any small motion of the camera, but for a slight one in y².
        terms = np.array([x, y, x * x - 1 / 3, x * y])
        self._warp *= np.exp(-step_s / WARP_LASTS_S)
        self._move(self._velocity * step_s, self._warp @ terms * step_s, step_s)
        areas = self.sides.prod(1, keepdims=True)
        self._covariance[..., 0, 0] += WANDER**2 * step_s * areas
        self._covariance[..., 1, 1] += GAIN_WANDER**2 * step_s
        self._covariance[..., 2, 2] += DRIFT_SPREAD**2 * -np.expm1(-2 * step_s / DRIFT_LASTS_S) * areas
        speed = float(np.hypot(*self._velocity))
        self._velocity_variance += (SPEED_WANDER**2 * area + (JOLT_SHARE * speed) ** 2) * step_s
        shift = self._velocity * step_s
        jolt = JOLT**2 * area + JOLT_SHARE**2 * float(shift @ shift) + self._velocity_variance * step_s**2
        return _Prediction(step_s, area, terms, jolt)

    def _resize(self, tracks: np.ndarray, sides: np.ndarray) -> None:
        # A box that grows or shrinks is being uncovered or covered, which moves its centre but not the object.
        growth = sides - self.sides[tracks]
        sudden = np.maximum(abs(growth) - 2 * SIDE_NOISE * self.sides[tracks], 0)
        self._covariance[tracks, :, 0, 0] += sudden**2
        self.sides[tracks] += growth * np.where(sudden > 0, 0.8, 0.4)

    def _correct_shared(
        self, tracks: np.ndarray, centres: np.ndarray, noise: np.ndarray, surprise: np.ndarray, prediction: _Prediction
    ) -> None:
        """Fit the shift and warp that best explain the errors, and move all tracks by them, hidden ones too."""
        step_s, area, terms, jolt = prediction
        errors = (centres - self.centres[tracks]).T
        weights = 1 / (self._covariance[tracks, :, 0, 0] + noise).T
        gains = self._state[tracks, :, 1].T
        design = np.concatenate([gains[:, None], [terms[:, tracks]] * 2], axis=1)
        stiffness = np.diag(1 / np.array([jolt + surprise @ surprise, *[WARP_SHARE**2 * jolt] * len(terms)]))
        explained = gains * surprise[:, None]
        for _ in range(2):
            weighted = design * (weights / (1 + (weights * (errors - explained) ** 2).sum(0) / 8))[:, None]
            fit = np.linalg.solve(weighted @ design.transpose(0, 2, 1) + stiffness, weighted @ errors[..., None])
            explained = (fit * design).sum(1)
        surprise, warp = fit[:, 0, 0], fit[:, 1:, 0]
        self._move(surprise, warp @ terms)
        if step_s == 0:
            return
        self._warp += WARP_TRUST * warp / step_s
        # A surprise too large for noise means that the speed itself has changed.
        unsure = BOX_NOISE**2 * area + (1 / weights.sum(1)).mean()
        expected = max(self._velocity_variance * step_s**2, surprise @ surprise - 4 * unsure)
        trust = expected / (expected + unsure)
        self._velocity += trust * surprise / step_s
        self._velocity_variance = trust * unsure / step_s**2
        # Only gain times velocity can be seen. Keeping the mean gain near 1 makes 1 the best guess for a newcomer.
        scale = gains.mean(1).clip(0.5, 2) ** min(step_s, 1)
        self._velocity *= scale
        self._state[..., 1] /= scale

    def _correct_each(self, tracks: np.ndarray, centres: np.ndarray, noise: np.ndarray) -> None:
        state, covariance = self._state[tracks], self._covariance[tracks]
        column = covariance[..., 0]
        trust = column / (column[..., :1] + noise[..., None])
        self._state[tracks] = state + trust * (centres - state[..., 0])[..., None]
        self._covariance[tracks] = covariance - trust[..., None] * column[..., None, :]


def _vote(
    gaps: np.ndarray,
    variance: np.ndarray,
    prior: np.ndarray,
    rarity: np.ndarray,
    odds: np.ndarray,
    trusted: np.ndarray,
    jolt: float,
    fallback: np.ndarray | None,
) -> np.ndarray:
    """The change to the expected shift on which the best-known tracks agree.

    Each pair of a track and a box proposes a shift, and is backed by the other pairs that propose nearly the same,
    as far as their `rarity` makes that more than chance. With a `fallback`, the expected shift is only a guess: the
    best proposal is then taken however poor it is, and those near the fallback are as likely.
    """
    voters = np.argsort(-odds / variance.sum(0)[:, 0], kind="stable")[:VOTERS]
    gaps, prior, variance = gaps[:, voters], prior[voters], variance[:, voters]
    alone = prior * _density(gaps, variance + jolt, freedom=2)
    if fallback is not None:
        alone += prior * _density(gaps - fallback[:, None, None], variance + jolt, freedom=2)
    chosen = np.argsort(-alone, axis=None)[: BALLOTS * (1 if fallback is None else VOTERS)]
    voter, box = np.unravel_index(chosen, alone.shape)
    shifts, variance = gaps[:, voter, box].copy(), variance[:, voter, 0].copy()

    spread = variance[:, None] + (variance + (GAIN_SPREAD / 2 * shifts) ** 2)[..., None]
    # Backing is capped, or among evenly spaced plants one more match would justify a jump by a whole space.
    backing = np.log((rarity[voters[voter], box] * _density(shifts[:, None] - shifts[..., None], spread)).clip(1, 50))
    backing[(voter[:, None] == voter) | (box[:, None] == box)] = 0
    scores = np.log(alone[voter, box]) + backing.sum(1)
    if fallback is None:  # Two false boxes must not drag the hidden tracks along.
        scores[~trusted[voters[voter]] & ((backing > 0).sum(1) < 2)] = 0
    best = scores.argmax()
    start = shifts[:, best]
    if scores[best] <= 0:
        return np.zeros(2) if fallback is None else start
    backing[best, best] = 1
    weights = (backing[best] > 0) / variance
    weights /= 1 + (weights * (shifts - start[:, None]) ** 2).sum(0) / 8
    return (weights * shifts).sum(1) / (weights.sum(1) + 1 / (jolt + start @ start))


def _density(gaps: np.ndarray, variance: np.ndarray, freedom: int = 8) -> np.ndarray:
    """Student's t in the plane, whose two axes come first. Fewer degrees of `freedom` give heavier tails."""
    distance = gaps * gaps / variance
    peak = 1 / (2 * np.pi * np.sqrt(variance[0] * variance[1]))
    return peak * (1 + (distance[0] + distance[1]) / freedom) ** (-freedom / 2 - 1)
