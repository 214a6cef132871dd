"""Running a job in a process of its own, which cannot hold up the window and can be ended at any moment."""

import json
import logging
import subprocess
import sys
from typing import Any

import cottoneye
from cottoneye.app.words import language, set_language, tr
from cottoneye.core.errors import CottoneyeError
from cottoneye.core.progress import Progress
from cottoneye.messages import Message

log = logging.getLogger(__name__)


class SubprocessJob:
    """A call of the package's function named `job`. The process takes it as JSON, and answers in JSON lines."""

    def __init__(self, job: str, **arguments: Any) -> None:
        self._request = json.dumps([job, arguments, language()], default=str)
        self.process: subprocess.Popen[bytes] | None = None

    def run(self, progress: Progress) -> Any:
        """Pass on the job's progress, notices and error, and return its result's `to_json`."""
        # -P keeps files in the current folder from being imported.
        command = [sys.executable, "-P", "-m", __name__]
        pipe = subprocess.PIPE
        # A windowed program on Windows has no standard error to pass on, and libraries write to it regardless.
        with subprocess.Popen(command, stdin=pipe, stdout=pipe, stderr=subprocess.DEVNULL) as self.process:
            assert self.process.stdin and self.process.stdout
            try:
                with self.process.stdin as request:
                    request.write(self._request.encode())
                progress("Starting", 0, 0)
                for line in self.process.stdout:
                    kind, *content = json.loads(line)
                    match kind:
                        case "progress":
                            progress(*content)
                        case "notice":
                            log.warning(Message("relayed", text=content[0]))
                        case "error":
                            raise CottoneyeError("relayed", text=content[0])
                        case "result":
                            return content[0]
            except OSError:  # It ended before it had read the request.
                pass
            finally:
                self.kill()
        progress("Starting", 0, 0)  # Raises if it was a cancel that ended the process.
        raise CottoneyeError("job_vanished")

    def kill(self) -> None:
        if self.process:
            self.process.kill()


def _serve() -> None:
    answers, sys.stdout = sys.stdout, sys.stderr

    def send(*message: Any) -> None:
        print(json.dumps(message, default=float), file=answers, flush=True)

    class Relay(logging.Handler):
        def emit(self, record: logging.LogRecord) -> None:
            send("notice", tr(record.msg))

    logging.getLogger("cottoneye").addHandler(Relay())
    logging.getLogger("cottoneye").setLevel(logging.INFO)
    job, arguments, chosen = json.load(sys.stdin)
    set_language(chosen)
    try:
        send("result", getattr(cottoneye, job)(**arguments, progress=lambda *step: send("progress", *step)).to_json())
    except (CottoneyeError, OSError) as error:
        send("error", tr(error))
    except Exception as error:
        send("error", tr("unexpected", kind=type(error).__name__, reason=error))


if __name__ == "__main__":
    _serve()
