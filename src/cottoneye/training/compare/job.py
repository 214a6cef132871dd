"""`compare`: train each row with each seed, going on from where an earlier call stopped, and report."""

import logging
import re
from collections.abc import Collection, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, Unpack

from cottoneye.core.errors import InputError, UsageError
from cottoneye.core.files import StrPath, output_folder, refuse_overwrite, write_json
from cottoneye.core.progress import Progress, silent
from cottoneye.core.stored import read_versioned
from cottoneye.data.dataset import Dataset, Sample
from cottoneye.data.formats.documents import read_json
from cottoneye.data.load import load_dataset
from cottoneye.data.split import training_parts
from cottoneye.data.trained_on import trained_on
from cottoneye.messages import Message
from cottoneye.runtime.detector import Detector
from cottoneye.training.compare.measure import Bench, class_numbers
from cottoneye.training.compare.pictures import PICTURES, write_pictures
from cottoneye.training.compare.report import DIFFERENCES_TABLE, REPORT, ROWS_TABLE, write_report, write_tables
from cottoneye.training.compare.results import FORMAT_VERSION, Comparison, summarise
from cottoneye.training.compare.rows import Row, resolve
from cottoneye.training.export import MODEL_FILE
from cottoneye.training.recipe import Recipe, RecipeSettings
from cottoneye.training.recipes import find_recipe
from cottoneye.training.state import STATE_FILE, State
from cottoneye.training.train import hash_labels, train

log = logging.getLogger(__name__)

_RESULTS = "comparison.json"


@dataclass(frozen=True)
class _Earlier:
    """Of a comparison that is in the folder already."""

    seeds: int
    rows: dict[str, Any]
    val_hash: str | None = None


def compare(
    data: StrPath | Dataset,
    rows: Sequence[Row] = (),
    *,
    table: str | None = None,
    seeds: int = 3,
    recipe: str | Recipe = "default",
    out: StrPath | None = None,
    device: str | None = None,
    overwrite: bool = False,
    progress: Progress = silent,
    **settings: Unpack[RecipeSettings],
) -> Comparison:
    """Compare the rows of `table` and `rows` on the same photos, and write ``out/report.md``.

    Every network is trained by `recipe`, changed by `settings` as in `train`. Runs that are already in `out` are
    kept or continued. `overwrite` lets one be replaced that had other settings or labels.
    """
    if seeds < 1:
        raise UsageError("bad_seed_count", seeds=seeds)
    entries = resolve(table, rows, find_recipe(recipe), settings)
    recipes = {name: entry for name, entry in entries.items() if isinstance(entry, Recipe)}
    given = {name: Detector(entry) for name, entry in entries.items() if isinstance(entry, Path)}
    folder = output_folder(out, "compare", ())
    # Seed by seed, so that a comparison that is cut short can report with fewer.
    jobs = {
        _run_folder(folder, name, seed): replace(own, seed=seed)
        for seed in range(seeds)
        for name, own in recipes.items()
    }
    if len({str(run).casefold() for run in jobs}) < seeds * len(recipes):
        raise InputError("similar_network_names")

    dataset = data if isinstance(data, Dataset) else load_dataset(data)
    parts = training_parts(dataset, progress=progress)
    val_hash = hash_labels(dataset.classes, parts.val)
    if not overwrite:
        _refuse_loss(folder, entries, seeds, val_hash)
    bench = Bench(_fair_photos(dataset, parts.val, given.values(), progress), dataset.classes, progress)
    _train_all(dataset, hash_labels(dataset.classes, parts.train), jobs, device, overwrite, progress)

    runs = {}
    for name in entries:
        log.info(Message("scoring", name=name))
        folders = (_run_folder(folder, name, seed) for seed in range(seeds))
        runs[name] = [bench.given(given[name])] if name in given else list(map(bench.trained, folders))
    result = summarise(folder, bench, seeds if recipes else 1, runs)
    write_json(folder / _RESULTS, result.to_json() | {"val_hash": val_hash})
    write_tables(result, bench)
    along = "epoch" if all(own.epochs for own in recipes.values()) else "minutes"
    write_report(result, bench, dataset.root.name, entries, write_pictures(folder, bench, runs, along))
    return result


def _run_folder(folder: Path, row: str, seed: int) -> Path:
    return folder / re.sub(r"[^\w+-]", "_", row) / f"seed-{seed}"


def _refuse_loss(folder: Path, rows: Collection[str], seeds: int, val_hash: str) -> None:
    """A report may be replaced unasked only by one on the same labels that has all its rows and seeds."""
    if not (path := folder / _RESULTS).exists():
        refuse_overwrite((folder / name for name in (REPORT, ROWS_TABLE, DIFFERENCES_TABLE, *PICTURES)), False)
        return
    try:
        earlier = read_versioned(read_json(path), _Earlier, FORMAT_VERSION, "comparison", path)
    except InputError as error:
        raise InputError("unreadable_comparison", path, reason=error.reason) from error
    refuse_overwrite([path], earlier.seeds <= seeds and set(earlier.rows) <= set(rows) and earlier.val_hash == val_hash)


def _fair_photos(dataset: Dataset, val: list[Sample], models: Collection[Detector], progress: Progress) -> list[Sample]:
    """The validation photos that none of the user's models has learned from."""
    for model in models:
        if (class_numbers(model.classes, dataset.classes) < 0).all():
            raise InputError("model_lacks_classes", model.path, classes=", ".join(dataset.classes))
        learned = trained_on(model.card.fingerprints, val, progress)
        if any(learned):
            log.warning(Message("left_out_of_rows", count=sum(learned), file=model.path))
        val = [sample for sample, known in zip(val, learned, strict=True) if not known]
    if not any(len(sample.labels) for sample in val):
        raise InputError("nothing_to_compare_on", dataset.root)
    return val


def _train_all(
    dataset: Dataset,
    labels_hash: str,
    jobs: dict[Path, Recipe],
    device: str | None,
    overwrite: bool,
    progress: Progress,
) -> None:
    # All are checked first, so that no refusal comes hours in.
    begun = set()
    for run, recipe in jobs.items():
        if (run / STATE_FILE).exists():
            state, _ = State.load(run)
            if (state.recipe, state.labels_hash) == (recipe, labels_hash):
                begun.add(run)
            elif not overwrite:
                raise InputError("run_differs", run)
        else:
            refuse_overwrite([run / MODEL_FILE], overwrite)
    # A run writes its model file last.
    waiting = [run for run in jobs if not (run in begun and (run / MODEL_FILE).exists())]
    for number, run in enumerate(waiting, len(jobs) - len(waiting) + 1):
        log.info(Message("run_number", number=number, count=len(jobs), run=run))
        (run / MODEL_FILE).unlink(missing_ok=True)
        try:
            train(
                dataset,
                out=run,
                recipe=jobs[run],
                resume=run in begun,
                device=device,
                overwrite=True,
                progress=progress,
            )
        except KeyboardInterrupt:
            log.info(Message("continue_comparison", folder=run.parents[1]))
            raise
