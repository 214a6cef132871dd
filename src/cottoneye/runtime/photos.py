"""Working through many photos on all cores."""

import logging
from collections import deque
from collections.abc import Callable, Generator, Iterator, Mapping, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import closing, suppress
from pathlib import Path
from typing import TypeVar

import numpy as np

from cottoneye.core.errors import InputError
from cottoneye.core.progress import Progress
from cottoneye.media.images import image_size, read_image
from cottoneye.messages import Message
from cottoneye.runtime.engines import WORKERS, this_thread

log = logging.getLogger(__name__)

Result = TypeVar("Result")

_PIXELS_AT_ONCE = 32_000_000
_PIXELS_OF_A_PAIR = 64_000_000
_PHOTOS_A_WORKER = 8  # Fewer would not repay compiling the network once more.


def each_photo(
    paths: Sequence[Path],
    work: Callable[[int, np.ndarray], Result],
    stage: str,
    progress: Progress,
    skipped: list[InputError] | None = None,
    images: Mapping[int, np.ndarray] | None = None,
) -> Iterator[tuple[int, Result]]:
    """Each photo's number, in order, with what `work` makes of that number and the image on another thread.

    A bad photo stops the job, unless there is a list of `skipped` ones to add it to. `images` are, by
    number, the photos that are in memory already.
    """
    progress(stage, 0, len(paths))
    with closing(_outcomes(paths, work, images or {})) as outcomes:
        for number, outcome in enumerate(outcomes):
            if not isinstance(outcome, InputError):
                yield number, outcome
            elif skipped is None:
                raise outcome
            else:
                skipped.append(outcome)
                log.error(Message("skipped", reason=outcome))
            progress(stage, number + 1, len(paths))


def _outcomes(
    paths: Sequence[Path], work: Callable[[int, np.ndarray], Result], images: Mapping[int, np.ndarray]
) -> Generator[Result | InputError, None, None]:
    """Many small photos each get a worker, which is faster than sharing every network call out over the cores.

    Large ones go two at a time, so that one decodes while the other has all the cores. The largest go alone.
    """

    def attempt(number: int, is_worker: bool) -> Result | InputError:
        this_thread.is_worker = is_worker
        try:
            return work(number, images[number] if number in images else read_image(paths[number]))
        except InputError as error:
            return error if error.path else InputError(error.reason, paths[number])
        except MemoryError:
            return InputError("no_memory_for_photo", paths[number])

    pending: deque[tuple[Future[Result | InputError], int]] = deque()
    pool = ThreadPoolExecutor(max(WORKERS, 2))
    try:
        for number, path in enumerate(paths):
            width = height = 0
            with suppress(InputError):  # Reading the photo will report it, in its turn.
                width, height = images[number].shape[1::-1] if number in images else image_size(path)
            while _crowded([pixels for _, pixels in pending], width * height):
                yield pending.popleft()[0].result()
            is_worker = len(paths) >= _PHOTOS_A_WORKER * WORKERS and width * height * WORKERS <= _PIXELS_AT_ONCE
            pending.append((pool.submit(attempt, number, is_worker), width * height))
        while pending:
            yield pending.popleft()[0].result()
    finally:
        pool.shutdown(cancel_futures=True)


def _crowded(pending_pixels: list[int], pixels: int) -> bool:
    """Whether a photo must wait for one of those before it."""
    limit = _PIXELS_OF_A_PAIR if len(pending_pixels) == 1 else _PIXELS_AT_ONCE
    return bool(pending_pixels) and (len(pending_pixels) > 2 * WORKERS or sum(pending_pixels) + pixels > limit)
