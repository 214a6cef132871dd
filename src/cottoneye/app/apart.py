"""Running a job in a process of its own, which cannot hold up the window and can be ended at any moment."""

import logging
import multiprocessing
import os
import sys
import traceback
from multiprocessing.connection import Connection
from pathlib import Path
from typing import Any

import cottoneye
from cottoneye.core.errors import CottoneyeError
from cottoneye.core.progress import Progress

log = logging.getLogger(__name__)

_POLL_S = 0.05


def ensure_streams() -> None:
    """A windowed program on Windows has no standard streams, and libraries write to them regardless."""
    for name in ("stdout", "stderr"):
        if getattr(sys, name) is None:
            setattr(sys, name, Path(os.devnull).open("w", encoding="utf-8"))  # noqa: SIM115


def run_apart(job: str, progress: Progress, *arguments: Any, **options: Any) -> Any:
    """Call the package's function named `job`, and pass on its progress, notices, error or `to_json` result."""
    context = multiprocessing.get_context("spawn")
    ours, theirs = context.Pipe(duplex=False)
    process = context.Process(target=_serve, args=(theirs, job, arguments, options), daemon=True)
    process.start()
    theirs.close()
    step: Any = ("Starting", 0, 0)
    try:
        while True:
            progress(*step)
            kind, content = ours.recv() if ours.poll(_POLL_S) else ("progress", step)
            match kind:
                case "progress":
                    step = content
                case "notice":
                    log.log(content[0], "%s", content[1])
                case "error":
                    raise content
                case "result":
                    return content
    except EOFError as error:
        raise CottoneyeError("the work ended without a result. The computer may have run out of memory") from error
    finally:
        process.kill()
        process.join()
        ours.close()


def _serve(pipe: Connection, job: str, arguments: tuple[Any, ...], options: dict[str, Any]) -> None:
    class Relay(logging.Handler):
        def emit(self, record: logging.LogRecord) -> None:
            pipe.send(("notice", (record.levelno, record.getMessage())))

    ensure_streams()
    logger = logging.getLogger("cottoneye")
    logger.addHandler(Relay())
    logger.setLevel(logging.INFO)
    try:
        result = getattr(cottoneye, job)(*arguments, **options, progress=lambda *step: pipe.send(("progress", step)))
        pipe.send(("result", result.to_json()))
    except (CottoneyeError, OSError) as error:
        pipe.send(("error", error))
    except Exception:
        pipe.send(("error", RuntimeError(traceback.format_exc())))
