from collections import Counter
from typing import Literal

from cottoneye.cli import common
from cottoneye.cli.common import Confidence, Json, Model, Out, Overwrite, Scale


def run(
    sources: list[str],
    /,
    *,
    model: Model,
    out: Out = None,
    confidence: Confidence = None,
    scale: Scale = None,
    no_draw: bool = False,
    labels: Literal["yolo", "voc", "coco", "labelme"] | None = None,
    overwrite: Overwrite = False,
    json: Json = False,
) -> int:
    """Find objects, and write drawn pictures, detections.json and detections.csv.

    Parameters
    ----------
    sources
        Photos, folders, video files, a camera's number or a stream's URL. Ctrl-C ends a live source.
    no_draw
        Write only the tables.
    labels
        Also write the photos with their detections as a labelled set, to correct in a labelling tool.
    """
    from cottoneye.jobs.detect import detect

    options = {"out": out, "confidence": confidence, "scale": scale, "labels": labels, "overwrite": overwrite}
    with common.progress_bar() as progress:
        result = detect(sources, model, draw=not no_draw, progress=progress, **options)  # type: ignore[arg-type]
    if json:
        common.print_json(result)
    elif result.photos or result.videos:
        if result.photos:
            counts = Counter(result.classes[i] for photo in result.photos for i in photo.labels.class_id)
            listed = ", ".join(f"{count:,} {name}" for name, count in counts.most_common()) or "nothing found"
            print(f"{len(result.photos):,} {'photos' if result.photos[1:] else 'photo'}: {listed}")
        for name, frames in result.videos.items():
            print(f"{name}: {sum(len(found) for _, found in frames):,} boxes in {len(frames):,} frames")
        print(f"Results: {result.folder}")
    return 1 if result.errors else 0
