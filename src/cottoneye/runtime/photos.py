"""Working through many photos on all cores."""

import logging
from collections import deque
from collections.abc import Callable, Generator, Iterator, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import closing, suppress
from pathlib import Path
from typing import TypeVar

import numpy as np

from cottoneye.core.errors import InputError
from cottoneye.core.progress import Progress
from cottoneye.media.images import image_size, read_image
from cottoneye.runtime.engines import LANES, this_thread

log = logging.getLogger(__name__)

Result = TypeVar("Result")

_PIXELS_AT_ONCE = 32_000_000
_PIXELS_OF_A_PAIR = 64_000_000
_PHOTOS_A_LANE = 8  # Fewer would not repay compiling the network once more.


def each_photo(
    paths: Sequence[Path],
    work: Callable[[int, np.ndarray], Result],
    stage: str,
    progress: Progress,
    skipped: list[InputError] | None = None,
) -> Iterator[tuple[int, Result]]:
    """Each photo's number, in order, with what `work` makes of that number and the image on another thread.

    A bad photo stops the job, unless there is a list of `skipped` ones to add it to.
    """
    progress(stage, 0, len(paths))
    with closing(_outcomes(paths, work)) as outcomes:
        for number, outcome in enumerate(outcomes):
            if not isinstance(outcome, InputError):
                yield number, outcome
            elif skipped is None:
                raise outcome
            else:
                skipped.append(outcome)
                log.error("skipped %s", outcome)
            progress(stage, number + 1, len(paths))


def _outcomes(
    paths: Sequence[Path], work: Callable[[int, np.ndarray], Result]
) -> Generator[Result | InputError, None, None]:
    """Many small photos each get a lane, which is faster than sharing every network call out over the cores.

    Large ones go two at a time, so that one decodes while the other has all the cores. The largest go alone.
    """

    def attempt(number: int, in_lane: bool) -> Result | InputError:
        this_thread.in_lane = in_lane
        try:
            return work(number, read_image(paths[number]))
        except InputError as error:
            return error if error.path else InputError(error.problem, paths[number])
        except MemoryError:
            return InputError("there is not enough free memory for this photo", paths[number])

    pending: deque[tuple[Future[Result | InputError], int]] = deque()
    pool = ThreadPoolExecutor(max(LANES, 2))
    try:
        for number, path in enumerate(paths):
            width = height = 0
            with suppress(InputError):  # Reading the photo will report it, in its turn.
                width, height = image_size(path)
            while _crowded([pixels for _, pixels in pending], width * height):
                yield pending.popleft()[0].result()
            in_lane = len(paths) >= _PHOTOS_A_LANE * LANES and width * height * LANES <= _PIXELS_AT_ONCE
            pending.append((pool.submit(attempt, number, in_lane), width * height))
        while pending:
            yield pending.popleft()[0].result()
    finally:
        pool.shutdown(cancel_futures=True)


def _crowded(pending_pixels: list[int], pixels: int) -> bool:
    """Whether a photo must wait for one of those before it."""
    limit = _PIXELS_OF_A_PAIR if len(pending_pixels) == 1 else _PIXELS_AT_ONCE
    return bool(pending_pixels) and (len(pending_pixels) > 2 * LANES or sum(pending_pixels) + pixels > limit)
