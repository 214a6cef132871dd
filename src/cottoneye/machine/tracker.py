"""Giving each bud or seed one id for as long as it is in view."""

from collections import Counter
from dataclasses import dataclass, field

import numpy as np

from cottoneye.core import boxes
from cottoneye.core.detections import Detections
from cottoneye.machine.motion import Motion

CONFIRMING_FRAMES = 3
TENTATIVE_S = 0.25
"""How long an object that is not yet confirmed may go unseen."""
LOST_DOUBT = 3.0
"""A hidden track whose place is less sure than this many sizes is given up."""


@dataclass(eq=False, slots=True)
class Track:
    """What is known of one object."""

    first_s: float
    last_s: float = 0.0
    xyxy: list[float] = field(default_factory=list)
    """Its box at `last_s`."""
    id: int = 0
    """From 1 in order of confirmation, and 0 before that."""
    frames: int = 0
    """The number of frames in which it was seen."""
    class_id: int = 0
    """The class with the most confidence summed over those frames."""
    votes: dict[int, float] = field(default_factory=dict)

    @property
    def confidence(self) -> float:
        """Mean confidence in its class, where a frame that gave another class counts as 0."""
        return self.votes[self.class_id] / self.frames

    def see(self, time_s: float, xyxy: list[float], class_id: int, confidence: float) -> None:
        self.last_s, self.xyxy = time_s, xyxy
        self.frames += 1
        self.votes[class_id] = self.votes.get(class_id, 0) + confidence
        if self.votes[class_id] > self.votes.get(self.class_id, -1):
            self.class_id = class_id


class Tracker:
    """Follows objects that move together, as plants do under a machine or seeds on a belt.

    A hidden object is reported at its predicted place for `hidden_s`, and gets its id back for up to `memory_s`.
    """

    def __init__(self, hidden_s: float = 1.0, memory_s: float = 10.0) -> None:
        self.hidden_s, self.memory_s = hidden_s, memory_s
        self.reset()

    def reset(self) -> None:
        """Forget all tracks and counts."""
        self.tracks: list[Track] = []
        """Every track that may be seen again, confirmed or not."""
        self.ended: list[Track] = []
        """The tracks that the last update gave up, confirmed or not."""
        self._ended_counts: Counter[int] = Counter()
        self._last_id = 0
        self._time_s = -np.inf
        self._motion = Motion()
        self._view = _View()

    @property
    def counts(self) -> Counter[int]:
        """The number of confirmed objects so far, by class id."""
        return self._ended_counts + Counter(track.class_id for track in self.tracks if track.id)

    def update(self, found: Detections, time: float) -> Detections:
        """Take the objects found at `time`, in seconds, and return the confirmed tracks with their `tracker_id`.

        A time before the last one, as after seeking in a file, ends all tracks.
        """
        self.ended = []
        if time < self._time_s:
            self.finish()
        unseen_s, confirmed = self._ages()
        step_s, self._time_s = time - self._time_s, time
        found = found[np.isfinite(found.xyxy).all(1) & (boxes.sides(found.xyxy) > 0).all(1)]
        xyxy = found.xyxy.astype(float)
        centres, sides = boxes.centres(xyxy), boxes.sides(xyxy)
        self._view.widen(xyxy, time)

        matched, matches, close = self._motion.step(centres, sides, step_s, self._view.xyxy, unseen_s, confirmed)

        owners = np.full(len(found), -1)
        owners[matches] = matched
        if (new := owners < 0).any():
            owners[new] = len(self.tracks) + np.arange(new.sum())
            self.tracks += [Track(time) for _ in range(new.sum())]
            self._motion.add(centres[new], sides[new])
        sightings = zip(owners.tolist(), xyxy.tolist(), found.class_id.tolist(), found.confidence.tolist(), strict=True)
        for owner, box, class_id, confidence in sightings:
            self.tracks[owner].see(time, box, class_id, confidence)
        for owner in matched[close & ~confirmed[matched]].tolist():
            if (track := self.tracks[owner]).frames >= CONFIRMING_FRAMES:
                track.id = self._last_id = self._last_id + 1

        places = boxes.from_centres(self._motion.centres, self._motion.sides)
        unseen_s, confirmed = self._ages()
        if len(matched):
            self._view.settle(places[confirmed & (unseen_s > 0)])
        inside = self._view.clip(places, time - self.hidden_s)
        seen = unseen_s == 0
        shown = confirmed & (seen | (unseen_s <= self.hidden_s) & (boxes.areas(inside) > boxes.areas(places) / 2))
        inside[owners] = xyxy
        reported = [self.tracks[index] for index in np.flatnonzero(shown).tolist()]
        result = Detections(
            inside[shown],
            [track.confidence for track in reported],
            [track.class_id for track in reported],
            [track.id for track in reported],
        )
        remembered = (unseen_s <= np.where(confirmed, self.memory_s, TENTATIVE_S)) & self._view.is_near(places)
        self._end(~(seen | shown | remembered & (self._motion.doubt < LOST_DOUBT)))
        return result

    def finish(self) -> None:
        """End every track, which adds them to `ended`."""
        self._retire(self.tracks)
        self.tracks, self._motion = [], Motion()

    def _ages(self) -> tuple[np.ndarray, np.ndarray]:
        """How long each track has gone unseen, and whether it is confirmed."""
        last_s = np.array([track.last_s for track in self.tracks])
        return self._time_s - last_s, np.array([track.id > 0 for track in self.tracks], bool)

    def _retire(self, tracks: list[Track]) -> None:
        self.ended += tracks
        self._ended_counts.update(track.class_id for track in tracks if track.id)

    def _end(self, mask: np.ndarray) -> None:
        if mask.any():
            self._retire([self.tracks[index] for index in np.flatnonzero(mask).tolist()])
            self.tracks = [self.tracks[index] for index in np.flatnonzero(~mask).tolist()]
            self._motion.keep(~mask)


class _View:
    """The frame's edges, as far as the boxes seen so far reveal them."""

    OUTWARD = np.array([-1, -1, 1, 1])

    def __init__(self) -> None:
        self._reach, self._mark = np.zeros(4), np.zeros(4)
        self._widened_s = np.full(4, -np.inf)

    @property
    def xyxy(self) -> np.ndarray:
        return self._reach * self.OUTWARD

    def settle(self, hidden: np.ndarray) -> None:
        """Believe each edge past which several objects have vanished while others are still seen."""
        self._widened_s[(hidden[:, [2, 3, 0, 1]] * self.OUTWARD > self._reach).sum(0) > 1] = -np.inf

    def widen(self, xyxy: np.ndarray, time_s: float) -> None:
        self._reach = np.maximum(self._reach, (xyxy * self.OUTWARD).max(0, initial=0))
        # Jitter at a true edge adds a little now and then. Only a box that is half way past the mark counts.
        passed = (np.tile(boxes.centres(xyxy), 2) * self.OUTWARD > self._mark).any(0)
        self._widened_s[passed], self._mark[passed] = time_s, self._reach[passed]

    def clip(self, xyxy: np.ndarray, settled_s: float) -> np.ndarray:
        """Cut boxes at the edges that have stood since `settled_s`. The others may be no edges at all."""
        edges = np.where(self._widened_s < settled_s, self._reach, np.inf) * self.OUTWARD
        return xyxy.clip(edges[[0, 1, 0, 1]], edges[[2, 3, 2, 3]])

    def is_near(self, xyxy: np.ndarray) -> np.ndarray:
        """Whether each box is within one view's length of the view."""
        return (xyxy * self.OUTWARD - self._reach).max(1) < (self._reach[:2] + self._reach[2:]).max()
