"""Frames with their true times, from files, cameras and network streams."""

import atexit
import logging
import os
import re
import threading
import time
from abc import ABC, abstractmethod
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Self

import cv2
import numpy as np

from cottoneye.core.errors import InputError
from cottoneye.core.files import StrPath
from cottoneye.messages import Message

# FFmpeg and OpenCV would print their own complaints, stream passwords included, beside our messages.
os.environ.setdefault("OPENCV_FFMPEG_LOGLEVEL", "-8")
if "OPENCV_LOG_LEVEL" not in os.environ:
    cv2.utils.logging.setLogLevel(cv2.utils.logging.LOG_LEVEL_SILENT)

VIDEO_SUFFIXES = frozenset(
    {".3gp", ".avi", ".flv", ".m2ts", ".m4v", ".mkv", ".mov", ".mp4", ".mpeg", ".mpg", ".mts", ".ts", ".webm", ".wmv"}
)
DEFAULT_FPS = 30.0

Source = StrPath | int
Mode = tuple[int, int, float]
"""Width, height and frames per second."""

log = logging.getLogger(__name__)


@dataclass(frozen=True, eq=False)
class Frame:
    image: np.ndarray
    """Upright RGB uint8, height × width × 3."""
    time: float
    """Seconds from the start of the file, or from when a live source was opened."""


def is_live(source: Source) -> bool:
    """Whether `source` is a camera's number or device, or a stream's URL."""
    return re.fullmatch(r"\d{1,3}|/dev/(video\d+|v4l/.+)|[A-Za-z]\w+://.+", str(source)) is not None


def is_video(source: Source) -> bool:
    """Whether `source` is for `read_video`, rather than a photo or a folder."""
    path = Path(str(source))
    return not path.is_dir() and (is_live(source) or path.suffix.lower() in VIDEO_SUFFIXES)


def read_video(source: Source, mode: Mode | None = None) -> "VideoFile | LiveVideo":
    """Open a video file, a camera (by its number, from 0) or a stream's URL, to iterate over its frames.

    A camera is asked for `mode`, and may give the nearest that it has.
    """
    return LiveVideo(str(source), mode) if is_live(source) else VideoFile(Path(str(source)))


def ffmpeg_name(path: Path) -> Any:
    """As text, a name that is not UTF-8 would crash OpenCV. A relative one with a colon would be taken for a URL."""
    return os.fsencode(path.absolute())


class Video(ABC):
    """Frames to iterate over."""

    name: str
    """The source, without any password."""
    live = False
    fps = DEFAULT_FPS
    """The rate that the source claims. Each frame's own time is the truth."""
    frame_count = 0
    """As the source claims, or 0 if unknown."""

    def __init__(self) -> None:
        self._closed = threading.Event()

    @abstractmethod
    def __iter__(self) -> Iterator[Frame]: ...

    @property
    def duration_s(self) -> float:
        return self.frame_count / self.fps

    def close(self) -> None:
        """End the iteration at once. Any thread may call this."""
        self._closed.set()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *error: object) -> None:
        self.close()


class VideoFile(Video):
    """Yields every frame. A file that was cut short yields what it has, and then raises `InputError`."""

    # A damaged frame reads as the end does, so the end is believed only after this many tries.
    END_TRIES = 300

    def __init__(self, path: Path) -> None:
        super().__init__()
        self.name = str(path)
        try:
            self._truncated = _is_truncated(path)
        except OSError as error:
            raise InputError("unreadable", path, reason=Message(error.strerror or "")) from error
        self._capture = cv2.VideoCapture(ffmpeg_name(path), cv2.CAP_FFMPEG)
        self._lock = threading.Lock()
        self._time_s = -1.0
        self._ready = self._grab()
        if not self._ready:
            self._capture.release()  # Windows cannot delete a file that is open.
            raise self._unreadable()
        self.fps = _claimed_fps(self._capture)
        self.frame_count = max(int(self._capture.get(cv2.CAP_PROP_FRAME_COUNT)), 0)

    def __iter__(self) -> Iterator[Frame]:
        while frame := self._read():
            yield frame
        if self._truncated and not self._closed.is_set():
            raise self._unreadable()

    def seek(self, time_s: float) -> None:
        """Make the first frame at or after `time_s` the next one."""
        with self._lock:
            # OpenCV seeks as if the rate were constant, so it may land late.
            start_s, step_s = max(time_s, 0), 0.5
            while True:
                self._capture.set(cv2.CAP_PROP_POS_MSEC, start_s * 1000)
                self._time_s = -1.0
                self._ready = self._grab()
                if start_s == 0 or (self._ready and self._time_s <= time_s):
                    break
                start_s, step_s = max(start_s - step_s, 0), step_s * 2
            while self._ready and self._time_s < time_s - 1e-4:
                self._ready = self._grab()

    def close(self) -> None:
        super().close()
        with self._lock:
            self._capture.release()

    def _read(self) -> Frame | None:
        with self._lock:
            if self._closed.is_set() or not (self._ready or self._grab()):
                return None
            self._ready = False
            return Frame(_rgb(self._capture.retrieve()[1]), self._time_s)

    def _grab(self) -> bool:
        failures = next((count for count in range(self.END_TRIES) if self._capture.grab()), None)
        if failures is None:
            return False
        stamp_s = self._capture.get(cv2.CAP_PROP_POS_MSEC) / 1000
        self._time_s = stamp_s if stamp_s > self._time_s else self._time_s + 1 / self.fps
        if failures and not self._truncated:
            log.warning(Message("frames_skipped", name=self.name, time_s=self._time_s))
        return True

    def _unreadable(self) -> InputError:
        if self._truncated:
            return InputError("video_truncated" if self._time_s >= 0 else "video_empty", self.name, time_s=self._time_s)
        return InputError("not_a_video", self.name)


class LiveVideo(Video):
    """Yields the newest frame, so that lag never builds, and reconnects until it is closed.

    It connects when the iteration starts, and raises `InputError` there if the source gives no first frame.
    """

    live = True
    OPEN_TIMEOUT_S = 5.0
    READ_TIMEOUT_S = 2.0
    RETRY_S = 0.25
    CLOCK_DRIFT = 1e-3

    def __init__(self, source: str, mode: Mode | None = None) -> None:
        super().__init__()
        self.name = re.sub(r"(?<=://).*@|\?.*", "", source)
        self.origin_s = time.perf_counter()
        """A frame's time counts from this value of `time.perf_counter`."""
        self._source, self._mode = source, mode
        self._changed = threading.Condition()
        self._newest: Frame | None = None

    def __iter__(self) -> Iterator[Frame]:
        reader = threading.Thread(target=self._keep_reading, name="camera", daemon=True)

        def finish() -> None:
            """Python aborts if it exits while a thread is inside OpenCV."""
            self.close()
            reader.join(self.OPEN_TIMEOUT_S)

        atexit.register(finish)
        reader.start()
        try:
            while not self._closed.is_set():
                with self._changed:
                    self._changed.wait_for(lambda: self._newest, timeout=0.05)
                    frame, self._newest = self._newest, None
                if frame:
                    yield frame
                elif not (reader.is_alive() or self._closed.is_set()):
                    raise InputError("no_picture", self.name)
        finally:
            self.close()

    def _keep_reading(self) -> None:
        if not self._read_connection():
            return
        while not self._closed.is_set():
            log.warning(Message("picture_lost", name=self.name))
            while not (self._closed.wait(self.RETRY_S) or self._read_connection()):
                pass

    def _open(self) -> cv2.VideoCapture:
        if "://" not in self._source:
            camera = cv2.VideoCapture(int(self._source) if self._source.isdigit() else self._source)
            if self._mode:
                camera.set(cv2.CAP_PROP_FOURCC, cv2.VideoWriter.fourcc(*"MJPG"))  # Raw 720p gets 10 frames/s on USB 2.
                names = cv2.CAP_PROP_FRAME_WIDTH, cv2.CAP_PROP_FRAME_HEIGHT, cv2.CAP_PROP_FPS
                for name, value in zip(names, self._mode, strict=True):
                    camera.set(name, value)
            return camera
        settings = {
            cv2.CAP_PROP_OPEN_TIMEOUT_MSEC: int(self.OPEN_TIMEOUT_S * 1000),
            cv2.CAP_PROP_READ_TIMEOUT_MSEC: int(self.READ_TIMEOUT_S * 1000),
            cv2.CAP_PROP_N_THREADS: 1,  # Each further decoding thread holds a frame back.
        }
        return cv2.VideoCapture(self._source, cv2.CAP_FFMPEG, [value for pair in settings.items() for value in pair])

    def _read_connection(self) -> bool:
        """Publish frames until the connection fails or falls behind. Returns whether there were any."""
        capture = self._open()
        # Cameras and RTSP stamp frames as they take them. For other streams FFmpeg may make stamps up.
        stamped = "://" not in self._source or self._source.lower().startswith("rtsp")
        self.fps = _claimed_fps(capture)
        any_frame, last_stamp_s, time_s = False, np.inf, 0.0
        while not self._closed.is_set() and capture.grab():
            arrival_s = time.perf_counter() - self.origin_s
            stamp_s = capture.get(cv2.CAP_PROP_POS_MSEC) / 1000
            # The stamps' spacing, tied to our clock by the quickest delivery so far, is free of network jitter.
            step_s = stamp_s - last_stamp_s if stamped and stamp_s > last_stamp_s else np.inf
            time_s, last_stamp_s = min(time_s + step_s * (1 + self.CLOCK_DRIFT), arrival_s), stamp_s
            read, image = capture.retrieve()
            if not read or arrival_s - time_s > self.READ_TIMEOUT_S:
                break
            any_frame, frame = True, Frame(_rgb(image), time_s)
            with self._changed:
                self._newest = frame
                self._changed.notify()
        capture.release()
        return any_frame


def _rgb(image: np.ndarray) -> np.ndarray:
    return cv2.cvtColor(image, cv2.COLOR_BGR2RGB, dst=image)


def _claimed_fps(capture: cv2.VideoCapture) -> float:
    fps = capture.get(cv2.CAP_PROP_FPS)
    return fps if 0 < fps <= 2000 else DEFAULT_FPS


def _is_truncated(path: Path) -> bool:
    """Whether an MP4, AVI or Matroska file is shorter than it says.

    The frame count cannot tell: it is too high for a trimmed clip, and for one whose sound outlasts its picture.
    """
    size = path.stat().st_size
    with path.open("rb") as file:
        head = file.read(128)
        if head.startswith(b"RIFF"):
            return int.from_bytes(head[4:8], "little") + 8 > size
        if segment := re.match(rb"\x1aE\xdf\xa3.*?\x18S\x80g\x01(.{7})", head, re.DOTALL):
            return segment[1] != b"\xff" * 7 and segment.end() + int.from_bytes(segment[1]) > size
        end = 0
        while head[4:8] in {b"ftyp", b"free", b"wide", b"uuid", b"moov", b"moof", b"mdat"}:
            length = int.from_bytes(head[8:16] if head.startswith(b"\0\0\0\1") else head[:4])
            if length < 8:
                break
            end += length
            file.seek(min(end, size))
            head = file.read(16)
        return end > size
