"""Rebuild the row demo's detector, which sees nothing but drawn cotton rows: python tools/build_drawn_row.py"""

import logging
import tempfile
from pathlib import Path

import cottoneye
from cottoneye.core.files import write_bytes
from cottoneye.models import ROW_MODEL
from cottoneye.simulate.row import CLASSES, draw_row_photos
from cottoneye.simulate.sets import write_dataset


def build(work: Path) -> None:
    photos = {"train": draw_row_photos(800, seed=0), "val": draw_row_photos(100, seed=1)}
    drawn = write_dataset(work / "drawn cotton rows", CLASSES, photos)
    trained = cottoneye.train(
        drawn, out=work / "run", epochs=45, image_px=640, crop_px=160, paste=0, turn=1, drawn=True
    )
    write_bytes(ROW_MODEL, trained.model.read_bytes())


if __name__ == "__main__":
    logging.basicConfig(level=logging.INFO, format="%(message)s")
    with tempfile.TemporaryDirectory() as folder:
        build(Path(folder))
