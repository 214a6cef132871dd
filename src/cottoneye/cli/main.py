"""The ``cottoneye`` program. A command's file loads only when it is called, which keeps start-up short."""

import atexit
import gc
import io
import logging
import os
import sys
import warnings
from collections.abc import Sequence
from pathlib import Path

from cyclopts import App, CycloptsError, Parameter

from cottoneye.core.errors import CottoneyeError, UsageError
from cottoneye.messages import worded

COMMANDS = {
    "demo": "Try the main job on drawn seeds, offline.",
    "count": "Count and measure the seeds in photos.",
    "teach": "Learn grades from a folder of photos per grade.",
    "grade": "Grade a seed lot and write its report.",
    "lots": "List, search, chart and export the graded lots.",
    "train": "Train a detector from photos with boxes.",
    "eval": "Score a model on labelled photos.",
    "detect": "Find objects in photos, folders and video.",
    "track": "Count along a row or belt, and drive a machine.",
    "rig": "Write, calibrate and rehearse a rig file.",
    "check": "Audit a labelled set.",
    "split": "Split a labelled set so that nothing leaks.",
    "convert": "Convert a labelled set to another format.",
    "archs": "List the networks.",
    "compare": "Train and compare networks over several seeds.",
    "app": "Open the desktop window.",
}


class _Notices(logging.Handler):
    """Prints to whatever standard error is at the time, as a progress bar swaps it to keep its own line."""

    def emit(self, record: logging.LogRecord) -> None:
        print(worded(record.msg, interface="cli"), file=sys.stderr)


def program() -> App:
    app = App(
        name="cottoneye",
        help="Grade cotton seed and find cotton top buds.",
        help_format="plaintext",
        default_parameter=Parameter(negative=()),
        result_action="return_int_as_exit_code_else_zero",
    )
    for order, (name, summary) in enumerate(COMMANDS.items()):
        app.command(f"cottoneye.cli.{name}:run", name=name, help=summary, sort_key=order)
    return app


def main(arguments: Sequence[str] | None = None) -> int:
    """Run one command. Returns 0 when the job is done, 1 for bad input or a failed job, and 2 for bad usage."""
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(errors="backslashreplace")
    warnings.filterwarnings("ignore", module=r"PIL\.")  # It warns of harmless faults in EXIF.
    # A short command would spend a fifth of its time on OpenVINO's model converter, and on tidying up as it ends.
    sys.modules.setdefault("openvino.tools.ovc", None)  # type: ignore[arg-type]
    atexit.register(gc.freeze)
    logger = logging.getLogger("cottoneye")
    logger.handlers, logger.propagate = [_Notices()], False
    logger.setLevel(logging.INFO)

    try:
        return program()(arguments, exit_on_error=False)
    except CycloptsError:
        return 2
    except (CottoneyeError, OSError) as error:
        print("error:", worded(error, interface="cli"), file=sys.stderr)
        return 2 if isinstance(error, UsageError) else 1


def windowed() -> int:
    """``cottoneye app`` for a desktop shortcut. On Windows that has no output streams, yet libraries write to them."""
    nowhere = Path(os.devnull).open("w", encoding="utf-8")  # noqa: SIM115
    sys.stdout, sys.stderr = sys.stdout or nowhere, sys.stderr or nowhere
    return main(["app", *sys.argv[1:]])
