"""What the commands share: their common options, the progress bar and the printed result."""

import json
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from functools import cache
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, Literal

from cyclopts import Parameter

from cottoneye.core.progress import Progress, silent

if TYPE_CHECKING:
    from rich.console import Console

Json = Annotated[bool, Parameter(name="--json", help="Print the result as one JSON document.")]
Out = Annotated[Path | None, Parameter(help="Folder for the results. Default: a new folder under runs/.")]
Overwrite = Annotated[bool, Parameter(help="Replace an earlier result in --out.")]
Model = Annotated[Path, Parameter(help="A model file from 'train' or 'teach'.")]
Confidence = Annotated[float | None, Parameter(help="Threshold from 0 to 1. Default: the model's own.")]
Scale = Annotated[
    float | None,
    Parameter(help="Factor that makes objects as large as in the training photos. Default: found for each photo."),
]
FinderFile = Annotated[
    Path | None,
    Parameter(
        help="In place of the bundled seed finder: your own trained detector, or a taught model's finder and rig."
    ),
]
Region = Annotated[
    tuple[float, float, float, float] | None,
    Parameter(help="Look only at this part of each photo: left, top, right and bottom, as shares from 0 to 1."),
]
Language = Annotated[Literal["en", "zh"], Parameter(help="The language of the results: English or Simplified Chinese.")]
Data = Annotated[Path, Parameter(help="A labelled set: its folder, or its entry file such as data.yaml.")]


@cache
def console(stderr: bool = False) -> "Console":
    """A console that prints users' text as it is, never as markup."""
    from rich.console import Console

    return Console(stderr=stderr, markup=False, emoji=False, highlight=False)


def print_json(result: Any, **options: Any) -> None:
    from cottoneye.core.stored import as_json

    print(json.dumps(as_json(result, **options), allow_nan=False))


def print_table(header: Sequence[str], rows: Iterable[Sequence[Any]]) -> None:
    """Print a table whose first column holds names and the others figures."""
    from rich.table import Table

    table = Table(box=None, pad_edge=False)
    for index, title in enumerate(header):
        table.add_column(title, justify="right" if index else "left", overflow="fold")
    for row in rows:
        table.add_row(*map(str, row))
    console().print(table)


def percent(share: float | None) -> str:
    return "-" if share is None else f"{100 * share:.1f}"


@contextmanager
def progress_bar() -> Iterator[Progress]:
    """A bar with the time left, on standard error if that is a terminal."""
    if not console(stderr=True).is_terminal:
        yield silent
        return
    from rich import progress

    columns = (
        progress.TextColumn("{task.description}", markup=False),
        progress.BarColumn(),
        progress.TaskProgressColumn(),
        progress.TimeRemainingColumn(),
    )
    with progress.Progress(*columns, console=console(stderr=True), transient=True, redirect_stdout=False) as bar:
        task = bar.add_task("", total=None)
        yield lambda stage, done, total: bar.update(task, description=stage, completed=done, total=total or None)
