"""One decision for each target: a timed command, or the reason why there is none.

Targets wait at their place on the odometer, not on the clock, and a command leaves only just before it is due. So a
machine that slows, stops or backs up on the way to a target still meets it.
"""

import bisect
import math
import statistics
from collections import deque
from collections.abc import Sequence
from dataclasses import dataclass, field

from cottoneye.machine.locate import Fix, locate
from cottoneye.machine.odometer import Odometer
from cottoneye.machine.rig import FORWARD, Rig
from cottoneye.machine.tracker import Track, Tracker

FIRE = "fire"
NOTICE_S = 0.1
"""A command leaves once its delay is down to this, or to two frames if those are longer."""
_UNNOTICED_S = 0.3
"""How long the odometer may have been wrong before a fault shows."""
_MAX_SIGHTINGS = 500


@dataclass(frozen=True)
class Decision:
    time_s: float
    """When it was made or, for a command, sent."""
    track: int
    class_id: int
    outcome: str
    """`FIRE`, or one of the other outcomes in docs/machine.md."""
    fix: Fix | None = None
    lane: int | None = None
    delay_s: float | None = None
    """From `time_s` until the controller must trigger the tool."""
    sequence: int | None = None
    """The number of the line that carried it to the controller."""


@dataclass(eq=False)
class _Target:
    track: Track
    sightings: deque[tuple[float, float, float, float]] = field(default_factory=lambda: deque(maxlen=_MAX_SIGHTINGS))
    unfitted: int = 0
    fix: Fix | None = None
    ahead: float = 0.0
    ahead_s: float | None = None
    decided: bool = False


class Scheduler:
    """Turns a tracker's tracks into decisions. With a live speed, feed `odometer` before each step."""

    def __init__(self, rig: Rig, classes: Sequence[str]) -> None:
        self.rig = rig
        self.odometer = Odometer(rig.speed)
        self._class_ids = rig.class_ids(classes)
        self._targets: dict[Track, _Target] = {}
        self._waiting: list[_Target] = []
        self._pace = _Pace(rig)
        self._frame_s: float | None = None
        self._frame_mm = self._furthest_mm = 0.0
        self._fired: deque[Fix] = deque(maxlen=100)
        self._last_fired_mm = self._barrier_mm = -math.inf
        self._lane_free_s: dict[int, float] = {}

    @property
    def contradicted(self) -> bool:
        """Whether the picture moves in a way that the speed cannot explain."""
        return self._pace.contradicted

    @property
    def heights_mm(self) -> dict[int, float]:
        """The heights that are sure so far, by track id."""
        return {track.id: one.fix.height_mm for track, one in self._targets.items() if one.fix and one.fix.sure}

    def step(self, tracker: Tracker, frame_s: float, now_s: float, fault: str | None = None) -> list[Decision]:
        """Decide on all that is due, once `tracker` has been updated with the frame that arrived at `frame_s`.

        `fault` names any fault since the last step.
        """
        step_s = 0.0 if self._frame_s is None else frame_s - self._frame_s
        frame_mm = self.odometer.travelled_mm(frame_s - self.rig.camera.latency_s)
        step_mm, self._frame_mm = frame_mm - self._frame_mm, frame_mm
        self._pace.add(self._sight(tracker.tracks, frame_s), step_mm, step_s)
        self._frame_s = frame_s
        for track in tracker.ended:
            self._targets.pop(track, None)

        # After a reversal or a fault, a target seen again may seem to be a little further on than it was.
        self._furthest_mm = max(self._furthest_mm, frame_mm)
        slip_mm = 0.1 * (self._furthest_mm - frame_mm)
        if fault := fault or ("motion" if self.contradicted else None):
            self._last_fired_mm += max(step_mm, 0)
            slip_mm += _UNNOTICED_S * abs(self.odometer.mm_per_s) + self._pace.backed_mm
        if self._fired and (fault or slip_mm > 1):
            self._barrier_mm = max(self._barrier_mm, self._last_fired_mm + self._fired[-1].size_mm + slip_mm)

        if fault:
            return self._abandon(now_s, f"fault-{fault}", spare_s=frame_s)
        return [] if self._pace.doubtful else self._decide_due(now_s, max(NOTICE_S, 2 * step_s))

    def run_out(self, now_s: float) -> list[Decision]:
        """Decide on all that wait, each at its time, as if a recording at a fixed speed went on."""
        self._targets.clear()
        decisions = []
        while self._waiting:
            now_s += NOTICE_S / 2
            decisions += self._decide_due(now_s, NOTICE_S)
        return decisions

    def finish(self, now_s: float) -> list[Decision]:
        """Give up all that still wait."""
        return self._abandon(now_s, "ended")

    def _sight(self, tracks: list[Track], frame_s: float) -> list[tuple[float, float]]:
        """Note where each track is in this frame. Returns the shift and size of those that the last one had too."""
        camera = self.rig.camera
        (width, height), (forward_x, forward_y) = camera.frame_px, FORWARD[camera.objects_move]
        shifts = []
        for track in tracks:
            if track.last_s != frame_s:
                continue
            if not (target := self._targets.get(track)):
                target = self._targets[track] = _Target(track)
                self._waiting.append(target)
            left, top, right, bottom = track.xyxy
            size_px = math.sqrt((right - left) * (bottom - top))
            if min(left, top, width - right, height - bottom) < 0.1 * size_px:
                continue  # The centre of a box that the frame cuts is not the object's.
            x, y = (left + right - width) / 2 / camera.focal_px, (top + bottom - height) / 2 / camera.focal_px
            ahead, size = x * forward_x + y * forward_y, size_px / camera.focal_px
            if track.id and target.ahead_s == self._frame_s:
                shifts.append((target.ahead - ahead, size))
            target.ahead, target.ahead_s = ahead, frame_s
            # A standing machine must not bury the sightings that tell the depth under ones that do not.
            if not target.sightings or abs(self._frame_mm - target.sightings[-1][0]) > camera.height_mm / 300:
                target.sightings.append((self._frame_mm, ahead, y * forward_x - x * forward_y, size))
                target.unfitted += 1
        return shifts

    def _decide_due(self, now_s: float, notice_s: float) -> list[Decision]:
        tool = self.rig.tool
        due_mm = self.odometer.travelled_mm(now_s, tool.latency_s + notice_s) - tool.distance_mm
        due, decisions = [], []
        for target in self._waiting:
            tracked = target.track in self._targets
            pressing = not tracked or not target.fix or target.fix.along_mm <= due_mm
            if target.track.id and target.unfitted and (pressing or 3 * target.unfitted > len(target.sightings)):
                target.fix, target.unfitted = locate(target.sightings, self.rig), 0
            if target.fix and target.fix.sure:
                if target.fix.along_mm <= due_mm:
                    due.append((target, target.fix))
            elif not tracked:
                decisions += self._refuse(target, now_s, "uncertain")
        for target, fix in sorted(due, key=lambda pair: pair[1].along_mm):
            target.decided = True
            if target.track.class_id in self._class_ids:
                decisions.append(self._decide(target.track, fix, now_s))
        self._waiting = [target for target in self._waiting if not target.decided]
        return decisions

    def _decide(self, track: Track, fix: Fix, now_s: float) -> Decision:
        tool, (lowest_mm, highest_mm) = self.rig.tool, self.rig.heights_mm
        cut_s = self.odometer.arrival_s(fix.along_mm + tool.distance_mm)
        delay_s = cut_s - tool.latency_s - now_s
        lane = bisect.bisect(tool.lane_edges_mm, fix.across_mm)
        in_lanes = 0 < lane < len(tool.lane_edges_mm)
        if fix.along_mm < self._barrier_mm or any(_same(fix, other) for other in self._fired):
            outcome = "duplicate"
        elif not (in_lanes and (not tool.reach_mm or lowest_mm <= fix.height_mm <= highest_mm)):
            outcome = "out-of-reach"
        elif not 0 <= delay_s < math.inf:
            outcome = "late"
        elif cut_s < self._lane_free_s.get(lane, -math.inf):
            outcome = "recovering"
        else:
            self._lane_free_s[lane] = cut_s + tool.recovery_s
            self._last_fired_mm = max(self._last_fired_mm, fix.along_mm)
            self._fired.append(fix)
            return Decision(now_s, track.id, track.class_id, FIRE, fix, lane, delay_s)
        return Decision(now_s, track.id, track.class_id, outcome, fix, lane if in_lanes else None)

    def _abandon(self, now_s: float, outcome: str, spare_s: float | None = None) -> list[Decision]:
        """Drop the waiting targets. Those seen at `spare_s` are measured afresh instead."""
        decisions = []
        for target in self._waiting:
            if target.track.last_s != spare_s:
                decisions += self._refuse(target, now_s, outcome)
            target.sightings.clear()
            target.fix, target.unfitted = None, 0
        self._waiting = [target for target in self._waiting if not target.decided]
        return decisions

    def _refuse(self, target: _Target, now_s: float, outcome: str) -> list[Decision]:
        track, target.decided = target.track, True
        wanted = track.id and track.class_id in self._class_ids
        return [Decision(now_s, track.id, track.class_id, outcome, target.fix)] if wanted else []


def _same(a: Fix, b: Fix) -> bool:
    """Whether two fixes may be of one object, whose track broke."""
    near_mm = 0.3 * (a.size_mm + b.size_mm)
    return abs(a.along_mm - b.along_mm) < near_mm + a.doubt_mm + b.doubt_mm and abs(a.across_mm - b.across_mm) < near_mm


class _Pace:
    """Tells when objects cross the picture too slowly or too fast for the speed, or the wrong way.

    That is a stop under a fixed speed, a slipping or broken wheel sensor, or a wrong rig file. It sums by how many
    object sizes the picture has fallen behind or run ahead, so that no single frame can raise it.
    """

    def __init__(self, rig: Rig) -> None:
        self._depths_mm = 1.2 * rig.camera.height_mm, (rig.camera.height_mm - rig.heights_mm[1]) / 1.5
        self._excess = 0.0
        self.backed_mm = 0.0
        """The most that the picture allows the machine to have backed up."""

    @property
    def contradicted(self) -> bool:
        return abs(self._excess) > 1

    @property
    def doubtful(self) -> bool:
        """Worth holding commands back for a frame or two, which their notice allows."""
        return abs(self._excess) > 0.2

    def add(self, shifts: list[tuple[float, float]], step_mm: float, step_s: float) -> None:
        forgiven = step_s
        if shifts:
            shift, size = map(statistics.median, zip(*shifts, strict=True))
            self.backed_mm = max(self.backed_mm - shift * self._depths_mm[0], 0)
            least, most = sorted(step_mm / depth_mm for depth_mm in self._depths_mm)
            self._excess += _clip((shift - (least + most) / 2) / size, 0.4 + (most - least) / 2 / size)
            forgiven += (most - least) / 2 / size
        self._excess = _clip(self._excess - _clip(self._excess, forgiven), 1.5)


def _clip(value: float, limit: float) -> float:
    return max(-limit, min(value, limit))
