"""The training loop: steps against a clock or a count, with curves and saves along the way."""

import itertools
import logging
import math
import time
from collections import deque
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np

from cottoneye.core.progress import Progress
from cottoneye.messages import Message
from cottoneye.training.crops import Batch, Crops
from cottoneye.training.curves import write_table
from cottoneye.training.learner import Learner
from cottoneye.training.state import State
from cottoneye.training.validation import Validation

log = logging.getLogger(__name__)

_SAVE_EVERY_S = 20
_FEWEST_POINTS, _MOST_POINTS = 6, 20
_WORK_PER_LOOK = 25  # For more than the fewest, training must get this many seconds for each of validation.
_AHEAD = 4


def _batches(crops: Crops, state: State, ahead: bool) -> Iterator[Batch]:
    """Batches in order. For a GPU they are made while it works; a CPU has no core to spare for that."""
    steps = ((step, state.done) for step in itertools.count(state.step))
    if not ahead:
        yield from itertools.starmap(crops.batch, steps)
    with ThreadPoolExecutor(1) as pool:
        queue = deque(pool.submit(crops.batch, *next(steps)) for _ in range(_AHEAD))
        for step in steps:
            queue.append(pool.submit(crops.batch, *step))
            yield queue.popleft().result()


def run_loop(
    state: State,
    learner: Learner,
    crops: Crops,
    validation: Validation | None,
    folder: Path,
    began: float,
    progress: Progress,
) -> None:
    """Train until the budget is spent. `began` is when this process started on it. Only the first process writes."""
    recipe, hardware = state.recipe, learner.hardware
    steps_per_epoch = math.ceil(state.plan.epoch_crops / (state.plan.batch * hardware.processes))
    started = saved = next_look = time.monotonic()
    done_before, elapsed_before, looked = state.done, state.elapsed_s, state.done
    # Reading the photos counts against the clock, but must leave time to learn.
    budget_s = (recipe.minutes or 0) * 60 * (1 - state.done)
    budget_s = max(budget_s - (started - began), budget_s / 2)
    # A run may go on with another number of processes, and so of steps.
    all_steps = (recipe.epochs or 0) * steps_per_epoch
    first_step, steps_before = state.step, round(state.done * all_steps)
    losses: list[dict[str, float]] = []

    def save() -> None:
        if hardware.leads:
            try:
                state.save(folder, learner.tensors())
                write_table(folder, state.curves)
            except PermissionError as error:  # Windows locks what a spreadsheet or a scanner has open.
                if not state.step:
                    raise
                log.warning(Message("relayed", text=error))

    def record() -> None:
        row = {"step": state.step, "epoch": state.step / steps_per_epoch, "minutes": state.elapsed_s / 60}
        row |= {f"train_{name}": float(np.mean([terms[name] for terms in losses])) for name in losses[0]}
        if validation:
            row |= validation.score(learner)
            log.info(Message("training_progress", done=100 * state.done, map50=100 * row["map50"]))
        state.curves.append(row)
        losses.clear()

    batches = _batches(crops, state, ahead=hardware.device.type != "cpu")
    save()
    try:
        while state.done < 1:
            losses.append(learner.learn(next(batches), state.step, state.done))
            now = time.monotonic()
            state.step, state.elapsed_s = state.step + 1, elapsed_before + now - began
            if recipe.epochs:
                state.done = min((steps_before + state.step - first_step) / all_steps, 1)
            else:
                state.done = min(hardware.agree(done_before + (1 - done_before) * (now - started) / budget_s), 1)
            if state.done == 1 or state.done - looked >= 1 / (_MOST_POINTS if now >= next_look else _FEWEST_POINTS):
                record()
                looked, next_look = state.done, now + (1 + _WORK_PER_LOOK) * (time.monotonic() - now)
            if now - saved > _SAVE_EVERY_S:
                save()
                saved = now
            progress("Training", state.done, 1)
    except KeyboardInterrupt:
        save()
        log.info(Message("training_stopped", done=100 * state.done, folder=folder))
        raise
    save()
