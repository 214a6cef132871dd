import csv

import numpy as np
from PySide6.QtCore import QPointF, Qt

from cottoneye import read_image


def table(tmp_path, name):
    (path,) = tmp_path.glob(f"home/counts/*/{name}")
    return list(csv.DictReader(path.read_text("utf-8-sig").splitlines()))


def test_trays_are_counted_corrected_and_weighed_and_all_of_it_is_saved(qtbot, window, trays, drop, settle, tmp_path):
    window.go("count")
    page = window.count
    drop(page, trays / "0.jpg")
    drop(page, trays)
    assert (page.figures.total.text(), page.current) == ("80", 1)

    scale, corner = page.view.placement()
    scale *= page.view.picture.size[0] / read_image(trays / "1.jpg").shape[1]
    seed = page.counted.photos[1].seeds.edges[7].mean(0)
    qtbot.mouseClick(page.view, Qt.MouseButton.LeftButton, pos=QPointF(*(seed * scale + corner)).toPoint())
    assert [row["count"] for row in table(tmp_path, "counts.csv")] == ["40", "39"]
    assert np.linalg.norm(page.counted.photos[1].seeds.edges.mean(1) - seed, axis=1).min() > 20

    qtbot.keyClicks(page.figures.weight, "3,9\r4")
    page.unit.activated.emit(1)
    qtbot.keyClicks(page.scale, "254\r")
    settle(window)
    assert "100 g, from 79 seeds" in page.figures.result.text()
    first, _ = table(tmp_path, "counts.csv")
    assert (first["weight_g"], round(float(first["median_length_mm"]))) == ("4.0", 7)
    assert sorted(path.name for path in tmp_path.glob("home/counts/*/numbered/[!.]*")) == [
        "0.jpg",
        "1.jpg",
        "sizes.png",
    ]
