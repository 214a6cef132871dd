"""`track`: count the buds or seeds in a video, and command a machine."""

import itertools
import logging
import time
from collections.abc import Callable, Iterator
from contextlib import ExitStack
from dataclasses import dataclass, field
from pathlib import Path

import numpy as np

from cottoneye.core.detections import Detections
from cottoneye.core.errors import InputError, UsageError
from cottoneye.core.files import StrPath, output_folder, refuse_own_output
from cottoneye.core.progress import Progress, silent
from cottoneye.jobs.track_log import RESULTS, TrackLog
from cottoneye.machine.link import Link
from cottoneye.machine.rig import Rig, load_rig
from cottoneye.machine.scheduler import FIRE, Decision, Scheduler
from cottoneye.machine.tracker import Tracker
from cottoneye.media.video import Frame, LiveVideo, Source, Video, read_video
from cottoneye.messages import Message
from cottoneye.runtime.detector import Detector, as_detector

log = logging.getLogger(__name__)

_OUTAGE_S = 0.5


@dataclass
class Tracked:
    folder: Path
    frames: int = 0
    counts: dict[str, int] = field(default_factory=dict)
    """Objects by class."""
    outcomes: dict[str, int] = field(default_factory=dict)
    """Targets by what became of them: fire, or the reason for no command."""
    blind_s: float = 0.0
    """The time for which a live source gave no picture."""

    @property
    def summary(self) -> list[str]:
        lines = [f"{sum(self.counts.values()):,} counted in {self.frames:,} frames: {_listed(self.counts)}"]
        if self.blind_s:
            lines.append(f"The camera gave no picture for {self.blind_s:.1f} s. What passed meanwhile is not counted")
        return [*lines, *([f"Commands: {_listed(self.outcomes)}"] if self.outcomes else []), f"Results: {self.folder}"]


def track(
    source: Source | Video,
    model: StrPath | Detector,
    *,
    rig: StrPath | Rig | None = None,
    port: str | None = None,
    mm_per_s: float | None = None,
    out: StrPath | None = None,
    confidence: float | None = None,
    scale: float | None = None,
    draw: bool = True,
    overwrite: bool = False,
    progress: Progress = silent,
) -> Tracked:
    """Follow the objects in a video file, camera or stream, and write a row for each to `out`.

    With a `rig`, each target gets a command or a reason. Commands are only logged, unless a `port` is named.
    `mm_per_s` replaces the rig's speed. Ctrl-C is the normal end of a live source. Results are always kept.
    """
    rig = _checked_rig(rig, port, mm_per_s)
    result = Tracked(output_folder(out, "track", RESULTS, overwrite))
    detector = as_detector(model, confidence, scale)
    find, tracker = detector.for_video(), Tracker()
    scheduler = rig and Scheduler(rig, detector.classes)
    if port and detector.card.drawn:
        log.warning(Message("drawn_model_on_rig"))

    with ExitStack() as closing:
        mode = (rig.camera.frame_px[0], rig.camera.frame_px[1], rig.camera.frames_per_s) if rig else None
        video = closing.enter_context(source if isinstance(source, Video) else read_video(source, mode))
        refuse_own_output([Path(video.name)], [result.folder / name for name in RESULTS])
        frames = _checked_frames(video, rig)
        if not (first := next(frames, None)):
            return result
        find(first.image)  # The first call is slow, so it is made before any clock runs.
        driver = _Driver(port, scheduler, video) if port and scheduler else None
        if driver:
            closing.callback(driver.stop)
        fps, live = video.fps if draw else None, video.live or bool(port)
        record = closing.enter_context(
            TrackLog(result.folder, detector.classes, tracker, commands=bool(rig), fps=fps, live=live)
        )
        if video.live:
            frames = _noting_outages(frames, video.fps, record)
        frame = first
        try:
            for frame in itertools.chain([first], frames):
                if driver:
                    tracks, decisions = driver.step(frame, find, tracker)
                else:
                    tracks = tracker.update(find(frame.image), frame.time)
                    decisions = scheduler.step(tracker, frame.time, frame.time) if scheduler else []
                record.add_decisions(decisions)
                record.add_frame(frame, tracks, scheduler.heights_mm if scheduler and draw else {})
                result.frames += 1
                progress(f"{tracker.counts.total():,} counted", result.frames, video.frame_count)
            if scheduler and not live:
                record.add_decisions(scheduler.run_out(frame.time))
        except KeyboardInterrupt:
            if not video.live:
                raise
        finally:
            record.add_decisions(driver.stop() if driver else [])
            record.add_decisions(scheduler.finish(frame.time) if scheduler else [])
    result.counts, result.outcomes, result.blind_s = record.counts, dict(record.outcomes), round(record.blind_s, 2)
    return result


def _noting_outages(frames: Iterator[Frame], fps: float, record: TrackLog) -> Iterator[Frame]:
    """Add up the waits that are far longer than a live source should take, also one that Ctrl-C ends."""
    while True:
        asked_s = time.perf_counter()
        try:
            frame = next(frames, None)
        finally:
            if (waited_s := time.perf_counter() - asked_s) > max(_OUTAGE_S, 3 / fps):
                record.blind_s += waited_s
        if not frame:
            return
        yield frame


def _listed(counts: dict[str, int]) -> str:
    return ", ".join(f"{count:,} {name}" for name, count in counts.items())


def _checked_rig(rig: StrPath | Rig | None, port: str | None, mm_per_s: float | None) -> Rig | None:
    if rig is None:
        if port is not None or mm_per_s is not None:
            raise UsageError("needs_rig")
        return None
    if port == "":
        raise UsageError("empty_port")
    rig = rig if isinstance(rig, Rig) else load_rig(rig)
    if mm_per_s is not None:
        return rig.at_speed(mm_per_s)
    if rig.speed.mm_per_s == "live" and not port:
        raise InputError("needs_speed")
    return rig


def _checked_frames(video: Video, rig: Rig | None) -> Iterator[Frame]:
    for frame in video:
        if rig and (size := list(frame.image.shape[1::-1])) != rig.camera.frame_px:
            raise InputError("other_frame_size", video.name, size=size, frame_px=rig.camera.frame_px)
        yield frame


class _Driver:
    """Runs frames against the clock, for a real controller."""

    def __init__(self, port: str, scheduler: Scheduler, video: Video) -> None:
        self._scheduler = scheduler
        self._origin_s = video.origin_s if isinstance(video, LiveVideo) else time.perf_counter()
        self._link = Link(port, scheduler.rig, self._origin_s)
        if not video.live:
            log.warning(Message("recording_drives_port", name=video.name, port=port))

    def step(
        self, frame: Frame, find: Callable[[np.ndarray], Detections], tracker: Tracker
    ) -> tuple[Detections, list[Decision]]:
        link, watchdog, scheduler = self._link, self._link.watchdog, self._scheduler
        arrival_s = self._origin_s + frame.time
        time.sleep(max(arrival_s - time.perf_counter(), 0))
        watchdog.frame_begun(time.perf_counter())
        tracks = tracker.update(find(frame.image), frame.time)
        for reading in link.speeds():
            scheduler.odometer.add(*reading)
        watchdog.frame_done(frame.image, arrival_s, scheduler.odometer.mm_per_s != 0, scheduler.contradicted)
        now_s = time.perf_counter()
        decisions = scheduler.step(tracker, frame.time, now_s - self._origin_s, watchdog.take_fault(now_s))
        for decision in decisions:
            if decision.outcome == FIRE:
                link.send(decision)
        return tracks, [decision for decision in decisions if decision.outcome != FIRE] + link.settled()

    def stop(self) -> list[Decision]:
        self._link.close()
        return self._link.settled()
