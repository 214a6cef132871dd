"""Distance travelled, from readings of the ground speed."""

import math
from collections import deque

import numpy as np

from cottoneye.machine.rig import Speed
from cottoneye.machine.watchdog import LIMIT_S

STEADY_S = 0.26
"""A steady speed is the mean of the readings of this long."""
_HISTORY_S = 5.0


class Odometer:
    """Counts millimetres from the first reading, and backwards at a speed below 0. It stands while none come."""

    def __init__(self, speed: Speed) -> None:
        self.mm_per_s = 0.0
        self._mm_per_s2 = 0.0
        self._tolerance = speed.tolerance_percent / 100
        self._readings: deque[tuple[float, float, float]] = deque()
        self._trusted_s = LIMIT_S if speed.mm_per_s == "live" else math.inf
        if speed.mm_per_s != "live":
            self.add(0, speed.mm_per_s)

    def add(self, time_s: float, mm_per_s: float) -> None:
        readings, travelled_mm = self._readings, 0.0
        if readings:
            last_s, last_mm_per_s, last_mm = readings[-1]
            travelled_mm = last_mm + (time_s - last_s) * (last_mm_per_s + mm_per_s) / 2
            if time_s - last_s > self._trusted_s:
                travelled_mm = self.travelled_mm(time_s)
                readings.clear()
        readings.append((time_s, mm_per_s, travelled_mm))
        while readings[0][0] < time_s - _HISTORY_S:
            readings.popleft()

        recent = np.array([reading[:2] for reading in readings if reading[0] >= time_s - STEADY_S])
        self.mm_per_s, self._mm_per_s2 = float(recent[:, 1].mean()), 0.0
        # While the readings differ only by their noise, their mean is best. Otherwise follow the last few.
        if abs(recent[[0, -1], 1] - self.mm_per_s).max() > 2 * self._tolerance * abs(self.mm_per_s):
            since_s, speeds = (recent[recent[:, 0] >= time_s - STEADY_S / 2] - (time_s, 0)).T
            if since_s[0] < -STEADY_S / 8:
                self._mm_per_s2 = float(np.mean((since_s - since_s.mean()) * speeds) / since_s.var())
            self.mm_per_s = float(speeds.mean() - self._mm_per_s2 * since_s.mean())
        if self.mm_per_s * mm_per_s <= 0:  # It has stopped or turned, whatever the trend says.
            self.mm_per_s, self._mm_per_s2 = mm_per_s, 0.0

    def travelled_mm(self, time_s: float, ahead_s: float = 0) -> float:
        """Where the machine was at `time_s`, or will be `ahead_s` after the present if it keeps on as it does."""
        later = None
        for reading in reversed(self._readings):
            if reading[0] <= time_s:
                break
            later = reading
        else:
            return later[2] - (later[0] - time_s) * later[1] if later else 0.0
        start_s, start_mm_per_s, start_mm = reading
        span_s = min(time_s - start_s, self._trusted_s) + ahead_s
        if later:
            speed, change = start_mm_per_s, (later[1] - start_mm_per_s) / (later[0] - start_s)
        else:
            speed, change = self.mm_per_s, self._mm_per_s2
            if speed * change < 0:  # Braking ends at a standstill.
                span_s = min(span_s, -speed / change)
        return start_mm + (speed + change * span_s / 2) * span_s

    def arrival_s(self, place_mm: float) -> float:
        """When the machine will reach a place ahead: infinity if it never will, and the past if it already has."""
        last_s, _, last_mm = self._readings[-1]
        gap_mm = place_mm - last_mm
        final_squared = self.mm_per_s**2 + 2 * self._mm_per_s2 * gap_mm
        if self.mm_per_s <= 0 or final_squared < 0:
            return math.copysign(math.inf, gap_mm)
        return last_s + 2 * gap_mm / (self.mm_per_s + math.sqrt(final_squared))
