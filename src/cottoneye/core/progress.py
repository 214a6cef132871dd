"""How a long job reports to its caller. Notices go to the ``cottoneye`` logger."""

from collections.abc import Callable

Progress = Callable[[str, float, float], None]
"""Called with the stage, the work done and the work in all (0 if unknown). An exception from it cancels the job."""


def silent(stage: str, done: float, total: float) -> None:
    """The progress callback of a caller that wants none."""
