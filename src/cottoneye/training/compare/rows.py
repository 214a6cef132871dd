"""What a comparison compares: the papers' tables, and rows as users name them."""

import os
from collections.abc import Sequence
from pathlib import Path

from cottoneye.core.errors import InputError, UsageError
from cottoneye.core.files import StrPath
from cottoneye.networks.network import NetworkSpec
from cottoneye.training.recipe import Recipe, RecipeSettings
from cottoneye.training.recipes import RECIPES

Row = StrPath | NetworkSpec
"""A network, with or without a box loss (``yolov5s+eiou``), a named recipe, or a model file."""

_SEED_PAIR = ("yolov5s+ciou", "yolov5s-carafe+eiou")
TABLES = {
    "headline": (*_SEED_PAIR, "gz-bot4+xiou", "plain"),
    "seed-1": ("yolov5s+ciou", "yolov5s+eiou", "yolov5s-carafe+ciou", "yolov5s-carafe+eiou"),
    # These two differ only in their photos: uncoated and coated seed.
    "seed-2": _SEED_PAIR,
    "seed-3": _SEED_PAIR,
    "bud-2": ("shufflenet+ciou", "shufflenet+diou", "shufflenet+eiou", "shufflenet+xiou", "gz-bot4+xiou"),
    "bud-3": ("gz-c3se+xiou", *(f"gz-{unit}{slot}+xiou" for slot in range(1, 5) for unit in ("hollow", "bot"))),
    "bud-4": (
        "yolov5s+ciou",
        "shufflenet+ciou",
        "shufflenet+eiou",
        "shufflenet+xiou",
        "ghost+ciou",
        "ghost+eiou",
        "mobilenetv3+eiou",
        "gz-bot4+xiou",
    ),
}


def resolve(table: str | None, rows: Sequence[Row], base: Recipe, settings: RecipeSettings) -> dict[str, Recipe | Path]:
    """The table's rows and then `rows`, each by its name, as the recipe to train or the file to score."""
    table = table or (None if rows else "headline")
    if table and table not in TABLES:
        raise UsageError("unknown_table", table=table, tables=", ".join(TABLES))
    if fixed := settings.keys() & {"arch", "seed"}:
        raise UsageError("set_by_comparison", fixed=min(fixed))
    resolved: dict[str, Recipe | Path] = {}
    for row in (*(TABLES[table] if table else ()), *rows):
        name, entry = _resolve(row, base, settings)
        if resolved.setdefault(name, entry) != entry:
            raise InputError("repeated_row", name=name)
    return resolved


def _resolve(row: Row, base: Recipe, settings: RecipeSettings) -> tuple[str, Recipe | Path]:
    if isinstance(row, NetworkSpec):
        recipe = base.changed(**settings, arch=row)
    elif isinstance(row, os.PathLike) or Path(row).suffix or Path(row).name != row:
        return Path(row).as_posix(), Path(row)
    elif row in RECIPES:
        return row, RECIPES[row].changed(**settings).spelled_out()
    else:
        arch, _, box_loss = row.partition("+")
        recipe = base.changed(**settings).changed(arch=arch, box_loss=box_loss or None)
    return f"{recipe.network.name}+{recipe.network.box_loss}", recipe.spelled_out()
