"""Telling when the machine must not trust us. All times are from `time.perf_counter`."""

import math

import numpy as np

LIMIT_S = 0.2
"""The age at which a frame, a speed or a sign of life from the controller is stale."""

ADVICE = {
    "link": "the controller is lost, or does not answer with ACK",
    "speed": "the controller sends no fresh SPEED",
    "detector": "the detector has stalled",
    "camera": "no fresh frame has come",
    "frozen": "the camera repeats one picture",
    "motion": "the picture does not move as the speed and the rig file say",
}


class Watchdog:
    """The frame loop and the link each note their progress here, so that either sees when the other stops."""

    def __init__(self, live_speed: bool) -> None:
        self.link_s = -math.inf
        self.speed_s = -math.inf if live_speed else math.inf
        self._frame_s = self._changed_s = -math.inf
        self._busy_since_s = math.inf
        self._contradicted = False
        self._sample = np.empty(0, np.uint8)
        self._tripped: str | None = None

    def frame_begun(self, now_s: float) -> None:
        self._busy_since_s = now_s

    def frame_done(self, image: np.ndarray, frame_s: float, moving: bool, contradicted: bool) -> None:
        # A sensor's noise alone changes some of these pixels. Compression may hide it, but only if nothing moves.
        sample = image[::8, ::8, 1].copy()
        if not (moving and np.array_equal(sample, self._sample)):
            self._changed_s = frame_s
        self._sample, self._frame_s, self._busy_since_s, self._contradicted = sample, frame_s, math.inf, contradicted

    def fault(self, now_s: float) -> str | None:
        """The present fault, as a key of `ADVICE`."""
        stale_s = now_s - LIMIT_S
        causes = {
            "link": self.link_s < stale_s,
            "speed": self.speed_s < stale_s,
            "detector": self._frame_s < stale_s and self._busy_since_s < now_s - LIMIT_S / 2,
            "camera": self._frame_s < stale_s,
            "frozen": self._changed_s < stale_s,
            "motion": self._contradicted,
        }
        cause = next((cause for cause, holds in causes.items() if holds), None)
        self._tripped = self._tripped or cause
        return cause

    def take_fault(self, now_s: float) -> str | None:
        """The first fault since the last call, even if it has cleared."""
        self.fault(now_s)
        cause, self._tripped = self._tripped, None
        return cause
