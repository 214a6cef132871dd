"""Work off the window's thread."""

import threading
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from typing import Any, TypeVar

from PySide6.QtCore import QObject, Qt, Signal

from cottoneye.app.banner import Banner

T = TypeVar("T")


class _Cancelled(Exception):
    pass


class Task:
    """What running work holds of its worker. Once it is cancelled, both calls raise, which ends the work."""

    def __init__(self, worker: "Worker", on_cancel: Callable[[], None] | None) -> None:
        self.cancelled, self.on_cancel, self._worker = threading.Event(), on_cancel, worker

    def post(self, call: Callable[..., Any], *arguments: Any) -> None:
        """Have the window's thread make a call, unless the task has been cancelled by then."""
        if self.cancelled.is_set():
            raise _Cancelled
        self._worker.posted.emit(lambda: self.cancelled.is_set() or call(*arguments))

    def progress(self, stage: str, done: float, total: float) -> None:
        self.post(self._worker.progressed.emit, stage, done, total)


class Worker(QObject):
    """Runs one task at a time on a thread. A new task cancels the last, whose result is then never delivered."""

    posted = Signal(object)
    progressed = Signal(str, float, float)
    busy_changed = Signal(bool)

    def __init__(self, parent: QObject, banner: Banner) -> None:
        super().__init__(parent)
        self._banner, self._pool = banner, ThreadPoolExecutor(1)
        self._task: Task | None = None
        self.posted.connect(self._call, Qt.ConnectionType.QueuedConnection)

    @property
    def busy(self) -> bool:
        return self._task is not None

    def start(
        self,
        work: Callable[[Task], T],
        done: Callable[[T], Any],
        trouble: str,
        on_cancel: Callable[[], None] | None = None,
    ) -> None:
        """`trouble` heads the message if the work fails. `on_cancel` wakes work that may be waiting."""
        self._drop()
        self._task = Task(self, on_cancel)
        self._pool.submit(self._run, self._task, work, done, trouble)
        self.busy_changed.emit(True)

    def cancel(self) -> None:
        """Returns at once. The work ends at its next report."""
        self._drop()
        self.busy_changed.emit(False)

    def wait(self) -> None:
        """Let cancelled work close its files. The worker takes no more tasks."""
        self._pool.shutdown()

    def _drop(self) -> None:
        task, self._task = self._task, None
        if task:
            task.cancelled.set()
            if task.on_cancel:
                task.on_cancel()

    def _run(self, task: Task, work: Callable[[Task], T], done: Callable[[T], Any], trouble: str) -> None:
        try:
            if not task.cancelled.is_set():
                task.post(self._finish, partial(done, work(task)))
        except _Cancelled:
            pass
        except Exception as error:
            # Shown even after a cancel, as it may say that a file could not be finished.
            self.posted.emit(partial(self._banner.fail, trouble, error))
            self.posted.emit(lambda: self.cancel() if self._task is task else None)

    def _finish(self, deliver: Callable[[], Any]) -> None:
        self._task = None
        self.busy_changed.emit(False)
        deliver()

    def _call(self, call: Callable[[], Any]) -> None:
        call()
