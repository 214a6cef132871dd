"""The files of a tracking run, written as it goes so that memory stays flat and a kill loses no finished row."""

import json
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import ExitStack
from pathlib import Path
from typing import Any, Self

from cottoneye.core.detections import Detections
from cottoneye.core.files import write_csv, write_json
from cottoneye.machine.scheduler import FIRE, Decision
from cottoneye.machine.tracker import Tracker
from cottoneye.media.draw import draw_detections
from cottoneye.media.recording import VideoWriter
from cottoneye.media.text import draw_label, drawable_names
from cottoneye.media.video import Frame

RESULTS = ["tracks.csv", "tracks.jsonl", "commands.csv", "commands.jsonl", "totals.json", "tracks.mp4"]
_TRACK_COLUMNS = ["track", "class", "confidence", "first_s", "last_s", "frames", "left", "top", "right", "bottom"]
_COMMAND_COLUMNS = [
    "time_s",
    "track",
    "class",
    "outcome",
    "delay_ms",
    "lane",
    "across_mm",
    "height_mm",
    "error_mm",
    "sequence",
]


class TrackLog:
    """Records what a tracker and a scheduler decide. With `fps` it draws a video too, on another thread.

    For a `live` run, frames that the drawing cannot keep up with are left out of the video rather than waited for.
    """

    def __init__(
        self, folder: Path, classes: Sequence[str], tracker: Tracker, *, commands: bool, fps: float | None, live: bool
    ) -> None:
        self.outcomes: Counter[str] = Counter()
        self._folder, self._classes, self._tracker, self._live = folder, classes, tracker, live
        folder.mkdir(parents=True, exist_ok=True)
        for name in RESULTS:  # What is left of an overwritten run would pass for this one's.
            (folder / name).unlink(missing_ok=True)
        self._closing = ExitStack()
        self._tracks = self._closing.enter_context(_Table(folder / "tracks", _TRACK_COLUMNS))
        self._commands = (
            self._closing.enter_context(_Table(folder / "commands", _COMMAND_COLUMNS)) if commands else None
        )
        self._video = self._closing.enter_context(VideoWriter(folder / "tracks.mp4", fps)) if fps else None
        self._painter = self._closing.enter_context(ThreadPoolExecutor(1))
        self._painting: Future[None] | None = None
        self._last_command = ""
        self.blind_s = 0.0

    @property
    def counts(self) -> dict[str, int]:
        counts = self._tracker.counts
        return {name: counts[class_id] for class_id, name in enumerate(self._classes)}

    def add_frame(self, frame: Frame, tracks: Detections, heights_mm: Mapping[int, float]) -> None:
        """Call after each update of the tracker and the scheduler. It takes the ended tracks off the tracker."""
        self._add_ended()
        if not self._video or (self._live and self._painting and not self._painting.done()):
            return
        if self._painting:
            self._painting.result()
        counts = zip(drawable_names(self._classes), self.counts.values(), strict=True)
        caption = "Counted: " + (", ".join(f"{count} {name}" for name, count in counts if count) or "0")
        self._painting = self._painter.submit(self._paint, frame, tracks, heights_mm, [caption, self._last_command])

    def add_decisions(self, decisions: Iterable[Decision]) -> None:
        for one in decisions:
            assert self._commands
            self.outcomes[one.outcome] += 1
            fix, fired = one.fix, one.outcome == FIRE
            delay_ms = round(1000 * one.delay_s, 1) if (fired or one.sequence) and one.delay_s is not None else None
            place = [round(mm, 1) for mm in (fix.across_mm, fix.height_mm, fix.height_error_mm)] if fix else [None] * 3
            name = self._classes[one.class_id]
            self._commands.add(
                [round(one.time_s, 4), one.track, name, one.outcome, delay_ms, one.lane, *place, one.sequence]
            )
            self._last_command = f"#{one.track}: " + (
                f"fire lane {one.lane} in {delay_ms:.0f} ms, {place[1]:.0f} mm high" if fired else one.outcome
            )

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *error: object) -> None:
        with self._closing:
            self._tracker.finish()
            self._add_ended()
            totals = {"counts": self.counts, "outcomes": self.outcomes, "blind_s": round(self.blind_s, 2)}
            write_json(self._folder / "totals.json", totals)
            if self._painting:
                self._painting.result()

    def _add_ended(self) -> None:
        ended, self._tracker.ended = self._tracker.ended, []
        for track in ended:
            if track.id:
                figures = [round(value, 4) for value in (track.confidence, track.first_s, track.last_s)]
                box = [round(value, 1) for value in track.xyxy]
                self._tracks.add([track.id, self._classes[track.class_id], *figures, track.frames, *box])

    def _paint(self, frame: Frame, tracks: Detections, heights_mm: Mapping[int, float], captions: list[str]) -> None:
        assert self._video and tracks.tracker_id is not None
        labels = [f"#{i}: {heights_mm[i]:.0f} mm" if i in heights_mm else f"#{i}" for i in tracks.tracker_id.tolist()]
        image = draw_detections(frame.image, tracks, self._classes, labels)
        line_px = max(len(image) // 28, 14)
        for row, caption in enumerate(filter(None, captions), 1):
            draw_label(image, caption, (0, len(image) - row * line_px), (30, 30, 30), line_px)
        self._video.write(image, frame.time if self._live else None)


class _Table:
    """JSON lines that grow row by row, and become a CSV file as well at the end."""

    def __init__(self, stem: Path, columns: list[str]) -> None:
        self._stem, self._columns = stem, columns
        self._file = stem.with_suffix(".jsonl").open("w+", encoding="utf-8", buffering=1)

    def add(self, row: list[Any]) -> None:
        self._file.write(json.dumps(dict(zip(self._columns, row, strict=True))) + "\n")

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *error: object) -> None:
        with self._file as file:
            file.seek(0)
            write_csv(self._stem.with_suffix(".csv"), self._columns, (list(json.loads(line).values()) for line in file))
