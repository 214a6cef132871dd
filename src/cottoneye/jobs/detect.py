"""`detect`: the objects in photos and video, as drawn pictures and as tables."""

import logging
import threading
import time
from collections import deque
from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import ExitStack, contextmanager, nullcontext
from dataclasses import dataclass, field
from os import PathLike
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np

from cottoneye.core.detections import Detections
from cottoneye.core.errors import InputError
from cottoneye.core.files import (
    StrPath,
    clear_pictures,
    mark_as_results,
    output_folder,
    refuse_own_output,
    unique_stems,
    write_csv,
    write_json,
)
from cottoneye.core.progress import Progress, silent
from cottoneye.core.stored import as_json
from cottoneye.data.dataset import Dataset, Sample
from cottoneye.media.draw import draw_detections
from cottoneye.media.folders import list_files
from cottoneye.media.images import IMAGE_SUFFIXES, list_images, write_image
from cottoneye.media.recording import VideoWriter
from cottoneye.media.video import VIDEO_SUFFIXES, is_live, is_video, read_video
from cottoneye.messages import Message
from cottoneye.runtime.detector import Detector, as_detector
from cottoneye.runtime.photos import each_photo

if TYPE_CHECKING:
    from cottoneye.data.convert import LabelFormat

log = logging.getLogger(__name__)

_JSON, _CSV, _DRAWN, _LABELS = "detections.json", "detections.csv", "drawn", "labels"

Watch = Callable[[Path, np.ndarray, Detections, float], None]
"""Called with a photo's path, image and objects, and the seconds that it took to find them."""


@dataclass
class Detected:
    """`photos` hold their detections as labels. `videos` hold each frame's time in seconds and its detections."""

    folder: Path
    classes: list[str]
    photos: list[Sample] = field(default_factory=list)
    videos: dict[str, list[tuple[float, Detections]]] = field(default_factory=dict)
    errors: list[InputError] = field(default_factory=list)

    def to_json(self) -> dict[str, Any]:
        return {
            "folder": str(self.folder),
            "classes": self.classes,
            "photos": [
                {"path": str(one.path), "width": one.width, "height": one.height, "objects": self._objects(one.labels)}
                for one in self.photos
            ],
            "videos": [
                {
                    "path": name,
                    "frames": [{"time_s": round(t, 4), "objects": self._objects(found)} for t, found in frames],
                }
                for name, frames in self.videos.items()
            ],
            "errors": as_json(self.errors),
        }

    def rows(self) -> Iterator[list[Any]]:
        pictures: list[tuple[str, float | None, Detections]] = [
            (str(one.path), None, one.labels) for one in self.photos
        ]
        pictures += [(name, round(t, 4), found) for name, frames in self.videos.items() for t, found in frames]
        for name, time_s, found in pictures:
            for one in self._objects(found):
                yield [name, time_s, one["class"], one["confidence"], *one["xyxy"]]

    def _objects(self, found: Detections) -> list[dict[str, Any]]:
        confidences, corners = found.confidence.astype(float).round(4), found.xyxy.astype(float).round(2)
        return [
            {"class": self.classes[class_id], "confidence": confidence, "xyxy": box}
            for class_id, confidence, box in zip(found.class_id, confidences.tolist(), corners.tolist(), strict=True)
        ]


def detect(
    sources: StrPath | Iterable[StrPath],
    model: StrPath | Detector,
    *,
    out: StrPath | None = None,
    confidence: float | None = None,
    scale: float | None = None,
    draw: bool = True,
    labels: "LabelFormat | None" = None,
    overwrite: bool = False,
    progress: Progress = silent,
    watch: Watch | None = None,
) -> Detected:
    """Find the objects in photos, folders, video files and live sources, and write the results to `out`.

    A source that cannot be read goes into `errors`, and the rest are kept, as they are when the job is cancelled.
    `labels` also writes the photos' detections as a labelled set in that format.
    """
    folder = output_folder(out, "detect", [_JSON, _CSV, _DRAWN, *([_LABELS] if labels else [])], overwrite)
    detector = as_detector(model, confidence, scale)
    result = Detected(folder, detector.classes)
    photos, videos = sort_sources([sources] if isinstance(sources, str | PathLike) else sources, result.errors)
    if not photos and not videos:
        raise result.errors[0] if result.errors else InputError("no_sources")
    files = [*photos, *(Path(video) for video in videos if not is_live(video))]
    refuse_own_output(files, [folder / _DRAWN, *([folder / _LABELS] if labels else [])])
    for error in result.errors:
        log.error(Message("skipped", reason=error))

    clear_pictures(folder / _DRAWN)
    if drawn := folder / _DRAWN if draw else None:
        mark_as_results(drawn)
    try:
        _detect_photos(detector, photos, drawn, result, progress, watch)
        stems = unique_stems(Path("live" if is_live(video) else video) for video in videos)
        for video, stem in zip(videos, stems, strict=True):
            _detect_video(detector, video, drawn and drawn / f"{stem}.mp4", result, progress)
    finally:
        if result.photos or result.videos or result.errors:
            write_json(folder / _JSON, result.to_json())
            write_csv(
                folder / _CSV,
                ["path", "time_s", "class", "confidence", "left", "top", "right", "bottom"],
                result.rows(),
            )
    if labels and result.photos:
        from cottoneye.data.convert import write_dataset

        write_dataset(Dataset(folder, result.classes, result.photos), folder / _LABELS, labels, progress=progress)
    return result


def sort_sources(sources: Iterable[StrPath], errors: list[InputError]) -> tuple[list[Path], list[str]]:
    """The photos and the videos that `sources` name, each once. Sources that name none are added to `errors`."""
    photos, videos = [], []
    for source in map(str, sources):
        path = Path(source)
        try:
            files = list_files(path, IMAGE_SUFFIXES | VIDEO_SUFFIXES) if path.is_dir() else []
            named: Sequence[StrPath] = files or ([source] if is_video(source) else list_images(path))
            for file in named:
                if is_video(file):
                    videos.append(str(file))
                else:
                    photos.append(Path(file))
        except InputError as error:
            errors.append(error)
    return list_images(photos) if photos else [], list(dict.fromkeys(videos))


@contextmanager
def _in_background() -> Iterator[Any]:
    """Give a function that runs a call on another thread, in order, with at most two waiting."""
    pending: deque[Future[None]] = deque()

    def later(function: Any, *arguments: Any) -> None:
        pending.append(pool.submit(function, *arguments))
        if len(pending) > 2:
            pending.popleft().result()

    with ThreadPoolExecutor(1) as pool:
        yield later
        for future in pending:
            future.result()


def _detect_photos(
    detector: Detector,
    paths: Sequence[Path],
    drawn: Path | None,
    result: Detected,
    progress: Progress,
    watch: Watch | None,
) -> None:
    stems = unique_stems(paths)
    lock = threading.Lock() if watch else nullcontext()  # A time that is shown must not hold the wait for other photos.

    def detect_one(number: int, image: np.ndarray) -> tuple[Sample, np.ndarray | None, float]:
        with lock:
            start_s = time.perf_counter()
            found = detector(image)
            took_s = time.perf_counter() - start_s
        if drawn:
            write_image(drawn / f"{stems[number]}.jpg", draw_detections(image, found, detector.classes))
        return Sample(paths[number], image.shape[1], image.shape[0], found), image if watch else None, took_s

    for _, (photo, image, took_s) in each_photo(paths, detect_one, "Detecting", progress, result.errors):
        result.photos.append(photo)
        if watch and image is not None:
            watch(photo.path, image, photo.labels, took_s)


def _detect_video(detector: Detector, source: str, drawn: Path | None, result: Detected, progress: Progress) -> None:
    detect_frame, writer = detector.for_video(), None

    def save(writer: VideoWriter, image: np.ndarray, found: Detections, time_s: float | None) -> None:
        writer.write(draw_detections(image, found, detector.classes), time_s)

    try:
        with read_video(source) as video, ExitStack() as closing, _in_background() as later:
            for number, frame in enumerate(video, 1):
                found = detect_frame(frame.image)
                result.videos.setdefault(video.name, []).append((frame.time, found))
                if drawn:
                    writer = writer or closing.enter_context(VideoWriter(drawn, video.fps))
                    later(save, writer, frame.image, found, frame.time if video.live else None)
                progress(Path(video.name).name, number, video.frame_count)
    except InputError as error:
        result.errors.append(error)
        log.error(error.message)
    except KeyboardInterrupt:  # How a live source is ended.
        if not is_live(source):
            raise
