"""`rig replay`: rehearse a rig file against a drawn row or belt, whose truth is known."""

import logging
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

import cv2
import numpy as np

from cottoneye.core.detections import Detections
from cottoneye.core.errors import InputError, UsageError
from cottoneye.core.files import StrPath
from cottoneye.core.progress import Progress, silent
from cottoneye.machine.rig import Rig, load_rig
from cottoneye.machine.scheduler import FIRE, Decision, Scheduler
from cottoneye.machine.tracker import Tracker
from cottoneye.media.video import Frame
from cottoneye.messages import Message
from cottoneye.models import COTTON_MODEL, ROW_MODEL
from cottoneye.runtime.detector import Detector
from cottoneye.simulate.belt import SEED_HEIGHT_MM, SEED_LENGTH_MM, draw_belt
from cottoneye.simulate.cotton import GRADES
from cottoneye.simulate.drive import SPEED_READINGS_PER_S, Drive, Score, score
from cottoneye.simulate.row import CLASSES, Row, draw_row
from cottoneye.simulate.scene import PinholeCamera

MM_PER_S_PER_KM_PER_H = 1e6 / 3600
COMPUTE_S = 0.015
"""The time allowed from a frame's arrival to its commands, so that a replay gives the same on any computer."""
MAX_COUNT = 2000
_ROTATIONS = {"up": cv2.ROTATE_90_CLOCKWISE, "right": cv2.ROTATE_180, "down": cv2.ROTATE_90_COUNTERCLOCKWISE}

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Replayed:
    km_per_h: float
    score: Score
    outcomes: dict[str, int]


class Rehearsal:
    """One pass of a rig over a drawn row, or a belt if its targets have a fixed height.

    Iterating runs it. The tracker and the scheduler are given nothing but pixels, times and the speed as it was read.
    """

    def __init__(
        self, rig: Rig, km_per_h: float, count: int, seed: int = 0, stops: bool = False, speed_bias: float = 0
    ) -> None:
        mm_per_s, on_belt = km_per_h * MM_PER_S_PER_KM_PER_H, rig.targets.height_mm is not None
        fixed = rig.at_speed(mm_per_s * (1 + speed_bias))
        self.rig = rig if rig.speed.mm_per_s == "live" else fixed
        width, height = rig.camera.frame_px
        size_px = (width, height) if rig.camera.objects_move in ("left", "right") else (height, width)
        lowest_mm, highest_mm = rig.heights_mm
        depth_mm = rig.camera.height_mm - (lowest_mm + highest_mm) / 2
        if on_belt:  # The belt is drawn at whatever height puts its seeds where the rig expects its targets.
            camera = PinholeCamera(size_px, rig.camera.focal_px, depth_mm + SEED_HEIGHT_MM, exposure_s=0.0002)
            middles_mm = np.convolve(rig.tool.lane_edges_mm, [0.5, 0.5], "valid").tolist()
            self.scene, self.tolerances_mm = draw_belt(count, middles_mm, camera, seed), (4, 4, np.inf)
        else:
            camera = PinholeCamera(size_px, rig.camera.focal_px, rig.camera.height_mm)
            margin_mm = (highest_mm - lowest_mm) / 8
            row = Row(height_mm=(lowest_mm + margin_mm, highest_mm - margin_mm))
            self.scene, self.tolerances_mm = draw_row(count, seed, camera, row), (10, 10, 20)

        # The bundled models are told how large the drawn objects are, as a search would cost the first ones.
        path, size_mm = (COTTON_MODEL, 0.82 * SEED_LENGTH_MM) if on_belt else (ROW_MODEL, 24.5)
        self.detector = Detector(path)
        target_px = size_mm * camera.focal_px / depth_mm
        if not 8 <= target_px <= 300:
            raise InputError("replay_target_size", target_px=target_px)
        self.detector.scale = 2 ** (round(2 * np.log2(self.detector.card.object_px[1] / target_px)) / 2)
        self.tracker, self.scheduler = Tracker(), Scheduler(self.rig, self.detector.classes)

        length_mm = max(thing.along_mm for thing in self.scene.targets) + rig.tool.distance_mm + 100
        shake_mm, rng = 0.2 if on_belt else 2, np.random.default_rng([seed, 1])
        self._drive = Drive(
            rng, mm_per_s, length_mm, shake_mm=shake_mm, speed_noise=0.01, speed_bias=speed_bias, stops=stops
        )
        self.frame_count = int(self._drive.duration_s * rig.camera.frames_per_s) + 1
        self._km_per_h, self._decisions = km_per_h, list[Decision]()

    def __iter__(self) -> Iterator[tuple[Frame, Detections, list[Decision]]]:
        camera, drive, readings = self.rig.camera, self._drive, 0
        for number in range(self.frame_count):
            frame_s = number / camera.frames_per_s
            taken_s, now_s = frame_s - camera.latency_s, frame_s + COMPUTE_S
            image = self.scene.picture(drive.place_mm(taken_s), drive.mm_per_s(taken_s))
            if camera.objects_move in _ROTATIONS:
                image = cv2.rotate(image, _ROTATIONS[camera.objects_move])
            while self.rig.speed.mm_per_s == "live" and (reading_s := readings / SPEED_READINGS_PER_S) <= now_s:
                self.scheduler.odometer.add(reading_s, drive.reading(reading_s))
                readings += 1
            tracks = self.tracker.update(self.detector(image), frame_s)
            decisions = self.scheduler.step(self.tracker, frame_s, now_s)
            if number == self.frame_count - 1:
                decisions += self.scheduler.finish(now_s)
            self._decisions += decisions
            yield Frame(image, frame_s), tracks, decisions

    def result(self) -> Replayed:
        """How the cuts so far compare with the truth. The tool shakes with the camera."""
        tool, cuts_mm = self.rig.tool, []
        for one in self._decisions:
            if one.outcome == FIRE and one.fix and one.delay_s is not None:
                place_mm = self._drive.place_mm(one.time_s + one.delay_s + tool.latency_s)
                cuts_mm.append(np.add(place_mm, (-tool.distance_mm, one.fix.across_mm, one.fix.height_mm)))
        judged = score(
            self.scene.targets, self.rig.class_ids(self.scene.classes), np.array(cuts_mm), self.tolerances_mm
        )
        return Replayed(self._km_per_h, judged, dict(Counter(one.outcome for one in self._decisions)))


def replay(
    rig: StrPath | Rig,
    km_per_h: Sequence[float] | None = None,
    *,
    count: int = 100,
    seed: int = 0,
    stops: bool = False,
    speed_error_percent: float = 0,
    progress: Progress = silent,
) -> list[Replayed]:
    """Drive the rig over `count` drawn plants or seeds at each speed.

    The default speeds are the rig's own (or 3 km/h), and 2 and 3 times that. With `stops` the machine brakes, backs up
    and sets off again every 7 s. `speed_error_percent` is how much too high the speed is read, or set.
    """
    rig = rig if isinstance(rig, Rig) else load_rig(rig)
    if not (1 <= count <= MAX_COUNT and seed >= 0 and abs(speed_error_percent) <= 50):
        raise UsageError("bad_replay", max_count=MAX_COUNT)
    drawn, wanted = (CLASSES, CLASSES) if rig.targets.height_mm is None else (GRADES, GRADES[1:])
    if not set(rig.targets.classes) <= set(drawn):
        log.info(Message("replay_classes", wanted=", ".join(wanted)))
        rig = replace(rig, targets=replace(rig.targets, classes=wanted))
    usual = 3 if rig.speed.mm_per_s == "live" else round(rig.speed.mm_per_s / MM_PER_S_PER_KM_PER_H, 3)
    results = []
    for speed in km_per_h or [usual, round(2 * usual, 3), round(3 * usual, 3)]:
        rehearsal = Rehearsal(rig, speed, count, seed, stops, speed_error_percent / 100)
        for number, _ in enumerate(rehearsal, 1):
            progress(f"{speed:g} km/h", number, rehearsal.frame_count)
        results.append(rehearsal.result())
    return results
