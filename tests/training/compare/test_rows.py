from dataclasses import replace
from pathlib import Path

import pytest

from cottoneye import InputError
from cottoneye.networks.specs import ARCHS
from cottoneye.training.compare.rows import TABLES, resolve
from cottoneye.training.recipe import Recipe
from cottoneye.training.recipes import RECIPES


@pytest.mark.parametrize("table", TABLES)
def test_a_tables_rows_differ_only_in_network_and_box_loss(table):
    rows = resolve(table, [], Recipe(), {"minutes": 8})
    assert len(rows) == len(TABLES[table])
    assert {replace(recipe, arch="plain") for recipe in rows.values()} == {Recipe(minutes=8)}


def test_rows_of_every_kind_follow_the_table():
    rows = resolve("seed-2", ["yolov5s", "plain+xiou", "bud-paper", "old/model.onnx"], Recipe(), {"epochs": 3})
    assert list(rows) == ["yolov5s+ciou", "yolov5s-carafe+eiou", "plain+xiou", "bud-paper", "old/model.onnx"]
    published = rows["bud-paper"]
    assert (published.arch.name, published.arch.box_loss, published.batch, published.epochs) == (
        "gz-bot4",
        "xiou",
        20,
        3,
    )
    assert rows["old/model.onnx"] == Path("old/model.onnx")


def test_a_published_recipe_keeps_its_settings_under_each_rows_network():
    row = resolve("seed-1", [], RECIPES["seed-paper"], {})["yolov5s+ciou"]
    assert row.arch == ARCHS["yolov5s"]
    assert (row.optimiser, row.learning_rate, row.batch, row.epochs, row.image_px) == ("sgd", 0.01, 16, 200, 640)


@pytest.mark.parametrize(
    ("table", "rows", "message"),
    [
        ("seed-9", [], "no table named"),
        (None, ["yolo"], "no network named"),
        (None, ["plain+giou"], "`box_loss` must be"),
        (None, ["plain", replace(ARCHS["plain-large"], name="plain")], "two different rows"),
    ],
)
def test_bad_rows_are_refused(table, rows, message):
    with pytest.raises(InputError, match=message):
        resolve(table, rows, Recipe(), {})
