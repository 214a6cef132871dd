"""Writing video."""

from contextlib import ExitStack
from pathlib import Path
from typing import Self

import cv2
import numpy as np

from cottoneye.core.errors import CottoneyeError, InputError
from cottoneye.core.files import atomic
from cottoneye.media.video import ffmpeg_name, read_video


class VideoWriter:
    """Writes RGB frames to an MP4 file, which appears when the writer is closed.

    Unlike other results it is kept when an error or a cancel ends the ``with`` block: a live scene cannot be replayed.
    """

    def __init__(self, path: Path, fps: float) -> None:
        self.path, self.fps = path, fps
        self.frame_count = 0
        self._writer = cv2.VideoWriter()
        self._finishing = ExitStack()
        self._start_s: float | None = None

    def write(self, image: np.ndarray, time_s: float | None = None) -> None:
        """Add a frame. Given `time_s`, repeat or drop it so that a live source plays back at its true pace."""
        if not self._writer.isOpened():
            self._open(image)
        if image.shape[1::-1] != self._size:
            image = cv2.resize(image, self._size)
        copies = 1
        if time_s is not None:
            self._start_s = time_s if self._start_s is None else self._start_s
            copies = round((time_s - self._start_s) * self.fps) + 1 - self.frame_count
            if copies > self.fps:  # An outage is cut out.
                self._start_s, copies = time_s - self.frame_count / self.fps, 1
        bgr = cv2.cvtColor(image, cv2.COLOR_RGB2BGR)
        for _ in range(copies):
            if not self._writer.write(bgr):
                raise self._failure()
            self.frame_count += 1

    def close(self) -> None:
        """Finish the file. With no frame written, there is none."""
        if not self._writer.isOpened():
            return
        self._writer.release()
        with self._finishing:
            try:  # OpenCV does not tell when the index fails to fit on the disk.
                read_video(self._partial).close()
            except InputError as error:
                raise self._failure() from error

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *error: object) -> None:
        self.close()

    def _open(self, image: np.ndarray) -> None:
        self._size = image.shape[1::-1]
        with ExitStack() as stack:
            self._partial = stack.enter_context(atomic(self.path))
            # MPEG-4 part 2 is the one fast encoder for MP4 in OpenCV's wheels, as H.264's is under the GPL.
            codec = cv2.VideoWriter.fourcc(*"mp4v")
            if not self._writer.open(ffmpeg_name(self._partial), cv2.CAP_FFMPEG, codec, round(self.fps, 2), self._size):
                raise self._failure()
            self._finishing = stack.pop_all()

    def _failure(self) -> CottoneyeError:
        return CottoneyeError("video_not_written", file=self.path)
