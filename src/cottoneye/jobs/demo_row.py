"""`demo --row`: the example topper over a drawn cotton row, from pixels to cuts."""

import tempfile
from dataclasses import dataclass
from pathlib import Path

from cottoneye.core.files import StrPath, output_folder
from cottoneye.core.progress import Progress, silent
from cottoneye.data.convert import write_dataset
from cottoneye.jobs.replay import Rehearsal, Replayed
from cottoneye.jobs.track_log import RESULTS, TrackLog
from cottoneye.machine.rig import load_rig, write_example_rig
from cottoneye.media.recording import VideoWriter
from cottoneye.models import ROW_MODEL
from cottoneye.simulate import sets
from cottoneye.simulate.row import CLASSES, draw_row_photos

PLANTS, KM_PER_H, PHOTOS = 30, 3, 20
_RIG, _ROW, _PHOTOS = "rig.toml", "row.mp4", "photos"


@dataclass(frozen=True)
class RowDemo:
    folder: Path
    model: Path
    replayed: Replayed

    @property
    def summary(self) -> list[str]:
        score, folder = self.replayed.score, self.folder
        return [
            f"A drawn row of {score.targets} top buds at {KM_PER_H} km/h, seen by a model that knows only drawings.",
            f"{score.hits} were cut once, within 10 mm along and across the row and 20 mm in height.",
            f"Off target: {score.off_target}. Missed: {score.missed}. Cut twice: {score.doubled}. "
            f"False commands: {score.false_commands}.",
            f"Video: {folder / 'tracks.mp4'}",
            f"Command log: {folder / 'commands.csv'}",
            "To see what a controller would be sent:",
            f'  cottoneye track "{folder / _ROW}" --model "{self.model}" '
            f'--rig "{folder / _RIG}" --mm-per-s 833 --port -',
            "To score the model on each class of bud:",
            f'  cottoneye eval "{folder / _PHOTOS}" --model "{self.model}"',
        ]


def demo_row(out: StrPath | None = None, overwrite: bool = False, progress: Progress = silent) -> RowDemo:
    """Score the cuts against the truth, and write what `track` does, the rig file, the video and labelled photos."""
    folder = output_folder(out, "demo-row", [*RESULTS, _RIG, _ROW, _PHOTOS], overwrite)
    write_example_rig("topper", folder / _RIG, overwrite)
    rehearsal = Rehearsal(load_rig(folder / _RIG), KM_PER_H, PLANTS)
    fps = rehearsal.rig.camera.frames_per_s
    with (
        TrackLog(folder, rehearsal.detector.classes, rehearsal.tracker, commands=True, fps=fps, live=False) as record,
        VideoWriter(folder / _ROW, fps) as plain,
    ):
        for number, (frame, tracks, decisions) in enumerate(rehearsal, 1):
            record.add_decisions(decisions)
            record.add_frame(frame, tracks, rehearsal.scheduler.heights_mm)
            plain.write(frame.image)
            progress("Driving along the row", number, rehearsal.frame_count)
    with tempfile.TemporaryDirectory() as scratch:  # The model learned from the photos of seeds 0 and 1.
        photos = sets.write_dataset(Path(scratch), CLASSES, {"val": draw_row_photos(PHOTOS, seed=2)})
        write_dataset(photos, folder / _PHOTOS, "yolo")
    return RowDemo(folder, ROW_MODEL, rehearsal.result())
