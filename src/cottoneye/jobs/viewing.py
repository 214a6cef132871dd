"""Looking through photos, a video or a camera with a model, picture by picture, as the window does."""

import logging
import threading
import time
from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from contextlib import ExitStack, suppress
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np

from cottoneye.core.detections import Detections
from cottoneye.core.errors import InputError
from cottoneye.core.files import StrPath, output_folder
from cottoneye.jobs.detect import detect, sort_sources
from cottoneye.media.images import read_image
from cottoneye.media.video import Frame, Video, VideoFile, is_live, read_video
from cottoneye.messages import Message
from cottoneye.runtime.detector import Detector

log = logging.getLogger(__name__)

# Playback that is later than this carries on from there, where it would otherwise rush to catch up.
_MAX_LAG_S = 0.25
# A camera's reader lets go of the device only after its next frame, and until then it cannot be opened again.
_CAMERA_RELEASE_S = 0.2


@dataclass(frozen=True)
class Source:
    """Photos, or else one video. A position in it is the number of a photo or a frame, from 0."""

    photos: list[Path]
    video: str = ""
    length: int = 0
    """The number of positions, or 0 if unknown."""
    fps: float = 0.0
    name: str = ""
    """The video's, without any password."""

    @property
    def live(self) -> bool:
        return is_live(self.video)


@dataclass(frozen=True, eq=False)
class Shown:
    position: int
    image: np.ndarray
    found: Detections | None = None
    """None if there is no model."""
    detect_s: float = 0.0
    counts: Counter[int] | None = None
    """While playing, the objects so far by class id. In a video, each track counts once."""


def open_source(sources: Iterable[StrPath]) -> Source:
    """The photos that `sources` name or, if there are none, their first video."""
    errors: list[InputError] = []
    photos, videos = sort_sources(sources, errors)
    if not photos and not videos:
        raise errors[0]
    for skipped in [*errors, *(InputError("one_video_at_a_time", video) for video in videos[not photos :])]:
        log.warning(Message("skipped", reason=skipped))
    if photos:
        return Source(photos, length=len(photos))
    with read_video(videos[0]) as video:
        return Source([], videos[0], video.frame_count, video.fps, Path(video.name).name)


def look(source: Source, position: int, detector: Detector | None) -> Shown:
    """One picture of photos or a video file, and its objects."""
    if source.photos:
        return examine(Shown(position, read_image(source.photos[position])), detector)
    with VideoFile(Path(source.video)) as video:
        # A file may claim more frames than it has.
        for back_s in (0, 1, 10):
            video.seek(position / source.fps - back_s)
            if frame := next(iter(video), None):
                return examine(Shown(round(frame.time * source.fps), frame.image), detector)
    raise InputError("no_frame_here", source.video)


def examine(shown: Shown, find: Callable[[np.ndarray], Detections] | None) -> Shown:
    """The same picture with its objects found afresh."""
    start_s = time.perf_counter()
    found = find(shown.image) if find else None
    return replace(shown, found=found, detect_s=time.perf_counter() - start_s)


class _Stopped(Exception):
    pass


class Player:
    """One run through a source from `start`. Any thread may pause or stop it.

    Photos go by as fast as they can, and a video at its own pace.
    """

    def __init__(self, source: Source, detector: Detector | None, start: int = 0) -> None:
        self.source, self.detector, self.start = source, detector, start
        self._going, self._stopped = threading.Event(), threading.Event()
        self._going.set()
        self._video: Video | None = None

    @property
    def paused(self) -> bool:
        return not self._going.is_set()

    def pause(self) -> None:
        self._going.clear()

    def resume(self) -> None:
        self._going.set()

    def stop(self) -> None:
        self._stopped.set()
        self.resume()
        if self._video and self._video.live:  # A camera that has gone dead sends no frame to stop at.
            self._video.close()

    def play(self, show: Callable[[Shown], None], out: Path | None = None) -> None:
        """Call `show` with each picture. `out` gets what `detect` writes for photos, or `track` for a video."""
        with suppress(_Stopped):
            self._hold()
            (self._play_photos if self.source.photos else self._play_video)(show, out)
        if self.source.live:
            time.sleep(_CAMERA_RELEASE_S)

    def _hold(self) -> None:
        self._going.wait()
        if self._stopped.is_set():
            raise _Stopped

    def _play_photos(self, show: Callable[[Shown], None], out: Path | None) -> None:
        positions = {path: number for number, path in enumerate(self.source.photos) if number >= self.start}
        counts: Counter[int] = Counter()

        def watch(path: Path, image: np.ndarray, found: Detections | None, detect_s: float) -> None:
            counts.update(found.class_id.tolist() if found else ())
            show(Shown(positions[path], image, found, detect_s, counts.copy()))
            self._hold()

        if out and self.detector:
            detect(positions, self.detector, out=out, watch=watch)
            return
        for path, position in positions.items():
            try:
                shown = look(self.source, position, self.detector)
            except InputError as error:
                log.error(Message("skipped", reason=error))
            else:
                watch(path, shown.image, shown.found, shown.detect_s)

    def _play_video(self, show: Callable[[Shown], None], out: Path | None) -> None:
        # These bring SciPy, which the window need not wait for when it opens.
        from cottoneye.jobs.track_log import RESULTS, TrackLog
        from cottoneye.machine.tracker import Tracker

        detector, tracker, record = self.detector, Tracker(), None
        find = detector and detector.for_video()
        with ExitStack() as closing:
            self._video = video = closing.enter_context(read_video(self.source.video))
            self._hold()
            if self.start and isinstance(video, VideoFile):
                video.seek(self.start / video.fps)
            for frame in self._paced(video):
                shown = examine(Shown(round(frame.time * video.fps), frame.image), find)
                if detector and shown.found is not None:
                    tracks = tracker.update(shown.found, frame.time)
                    shown = replace(shown, found=tracks, counts=tracker.counts)
                    if out and not record:
                        folder = output_folder(out, "track", RESULTS)
                        record = closing.enter_context(
                            TrackLog(folder, detector.classes, tracker, commands=False, fps=video.fps, live=video.live)
                        )
                    if record:
                        record.add_frame(frame, tracks, {})
                show(shown)

    def _paced(self, video: Video) -> Iterator[Frame]:
        origin_s = -np.inf
        for frame in video:
            early_s = origin_s + frame.time - time.perf_counter()
            if early_s < -_MAX_LAG_S:
                origin_s = time.perf_counter() - frame.time
            elif not video.live:
                self._stopped.wait(early_s)
            self._hold()
            yield frame
