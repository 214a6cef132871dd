import sys
from pathlib import Path
from typing import Annotated, Any

from cyclopts import Parameter

from cottoneye.cli import common
from cottoneye.cli.common import Confidence, Json, Model, Out, Overwrite, Scale
from cottoneye.core.errors import UsageError


def run(
    source: str,
    /,
    *,
    model: Model,
    rig: Path | None = None,
    port: Annotated[str | None, Parameter(allow_leading_hyphen=True)] = None,
    mm_per_s: float | None = None,
    out: Out = None,
    confidence: Confidence = None,
    scale: Scale = None,
    no_draw: bool = False,
    overwrite: Overwrite = False,
    json: Json = False,
) -> None:
    """Count each bud or seed once, and write tracks.csv, tracks.jsonl, totals.json and tracks.mp4.

    Parameters
    ----------
    source
        A video file, a camera's number or a stream's URL. Ctrl-C ends a live source.
    rig
        A rig file ('cottoneye rig new' writes one). Each target then gets a row in commands.csv.
    port
        Send the commands to a controller: a serial port, socket://HOST:PORT, or - for standard output.
        Without it, nothing is sent anywhere.
    mm_per_s
        A fixed ground speed, in place of the rig's.
    no_draw
        Write no video.
    """
    from cottoneye.jobs.track import track

    if json and port == "-":
        raise UsageError("json_and_port")
    options: dict[str, Any] = {"out": out, "confidence": confidence, "scale": scale, "overwrite": overwrite}
    with common.progress_bar() as progress:
        result = track(
            source, model, rig=rig, port=port, mm_per_s=mm_per_s, draw=not no_draw, progress=progress, **options
        )
    if json:
        common.print_json(result)
    else:
        print(*result.summary, sep="\n", file=sys.stderr if port == "-" else sys.stdout)
