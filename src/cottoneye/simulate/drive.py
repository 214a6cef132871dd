"""A machine's true motion over a scene, what its sensors tell of it, and where its cuts land."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass

import numpy as np

from cottoneye.simulate.paint import Rng
from cottoneye.simulate.scene import Thing

SPEED_READINGS_PER_S = 20
_STEP_S = 0.002
# Pairs of seconds and share of the full speed: drive, brake, stand, back up, stand and set off again.
_STOP_AND_GO = (0, 1), (3.1, 1), (3.9, 0), (4.4, 0), (4.9, -0.3), (5.4, -0.3), (5.9, 0), (6.2, 0), (7, 1)


class Drive:
    """The machine shakes by `shake_mm` (root mean square) along, across and up, at 2 to 12 Hz.

    Each reading of its speed is off by the share `speed_bias`, and by noise of the share `speed_noise`.
    """

    def __init__(
        self,
        rng: Rng,
        mm_per_s: float,
        length_mm: float,
        *,
        shake_mm: float,
        speed_noise: float,
        speed_bias: float = 0,
        stops: bool = False,
    ) -> None:
        cycle_s = np.arange(0, _STOP_AND_GO[-1][0], _STEP_S)
        cycle = mm_per_s * (np.interp(cycle_s, *np.transpose(_STOP_AND_GO)) if stops else np.ones(len(cycle_s)))
        self._cycle_s, self._speeds = cycle_s, cycle
        self._travels_mm, self._cycle_mm = (np.cumsum(cycle) - cycle) * _STEP_S, cycle.sum() * _STEP_S
        cycles, rest_mm = divmod(length_mm, self._cycle_mm)
        self.duration_s = float(cycles * _STOP_AND_GO[-1][0] + cycle_s[np.argmax(self._travels_mm >= rest_mm) or -1])
        self._rates, self._phases = 2 * np.pi * rng.uniform(2, 12, (3, 8)), rng.uniform(0, 7, (3, 8))
        self._rng, self._shake_mm, self._speed_noise, self._speed_bias = rng, shake_mm, speed_noise, speed_bias

    def mm_per_s(self, time_s: float) -> float:
        return float(np.interp(time_s % _STOP_AND_GO[-1][0], self._cycle_s, self._speeds))

    def reading(self, time_s: float) -> float:
        return self.mm_per_s(time_s) * (1 + self._rng.normal(self._speed_bias, self._speed_noise))

    def place_mm(self, time_s: float) -> list[float]:
        """How far along, across and up the machine is from its start."""
        cycles, phase_s = divmod(time_s, _STOP_AND_GO[-1][0])
        place = self._shake_mm / 2 * np.sin(self._rates * time_s + self._phases).sum(1)
        place[0] += cycles * self._cycle_mm + np.interp(phase_s, self._cycle_s, self._travels_mm)
        return place.tolist()


@dataclass(frozen=True)
class Score:
    """Each target is a hit, off target, missed or doubled."""

    targets: int
    hits: int
    """Targets with exactly one command, within the tolerances."""
    off_target: int
    missed: int
    doubled: int
    commands: int
    false_commands: int
    """Commands with no target near."""
    error_mm: list[float]
    """The 95th percentile of the error along, across and in height, over the other commands."""


def score(
    things: Sequence[Thing], class_ids: Collection[int], cuts_mm: np.ndarray, tolerances_mm: Sequence[float]
) -> Score:
    """Judge cuts (rows of along, across and height). Each counts against the nearest thing within its own width."""
    places = np.array([[thing.along_mm, thing.across_mm, thing.height_mm] for thing in things])
    wanted = np.array([thing.class_id in class_ids for thing in things])
    nearest = np.array([np.hypot(*(places - cut)[:, :2].T).argmin() for cut in cuts_mm], int)
    errors = abs(np.reshape(cuts_mm, (-1, 3)) - places[nearest])
    true = wanted[nearest] & (np.hypot(*errors[:, :2].T) < [2 * things[index].radius_mm for index in nearest])
    counts = np.bincount(nearest[true], minlength=len(things))
    hits = int((true & (errors <= tolerances_mm).all(1) & (counts[nearest] == 1)).sum())
    return Score(
        targets=int(wanted.sum()),
        hits=hits,
        off_target=int((counts == 1).sum()) - hits,
        missed=int((wanted & (counts == 0)).sum()),
        doubled=int((counts > 1).sum()),
        commands=len(nearest),
        false_commands=int((~true).sum()),
        error_mm=np.percentile(errors[true], 95, axis=0).round(1).tolist() if true.any() else [],
    )
