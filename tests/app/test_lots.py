import shutil

import pytest
from PySide6.QtWidgets import QApplication, QMessageBox

from cottoneye import Lot, grade
from cottoneye.app.grade.details import DetailsDialog
from cottoneye.models import COTTON_MODEL


@pytest.fixture
def photos(trays, tmp_path):
    for number, name in enumerate("AB"):
        (tmp_path / "photos" / name).mkdir(parents=True)
        shutil.copy(trays / f"{number}.jpg", tmp_path / "photos" / name)
    return tmp_path / "photos"


@pytest.fixture
def submit(drop, settle):
    def submit(window, folder):
        window.go("grade")
        drop(window.grade, folder, COTTON_MODEL)
        window.grade.form.submit.click()
        settle(window)
        return window.grade.review

    return submit


def test_a_lot_grows_and_is_found_under_its_new_name_on_the_next_start(qtbot, launch, photos, submit, settle):
    review = submit(window := launch(), photos / "A")
    review.regrade("slightly damaged")
    review.menu.add_trays([photos / "B"])
    assert not review.isEnabled()
    settle(window)
    saved = Lot.open(review.autosave.path)
    assert (saved.counted().sum(), saved.seeds["reviewed"].sum(), review.tray.choice.count()) == (80, 1, 2)
    review.undo()
    assert (len(Lot.open(review.autosave.path).photos), review.tray.choice.count()) == (1, 1)
    qtbot.keyClicks(review.name, "-renamed")
    review.menu.edit_details()
    dialog = window.findChild(DetailsDialog)
    qtbot.keyClicks(dialog.lines["variety"], "Acala")
    qtbot.keyClicks(dialog.lines["lab"], "Seed lab")
    dialog.save_button.click()

    window = launch()
    assert window.grade.form.recent.item(0).text() == "A-renamed"
    assert submit(window, photos / "B").lot.details.given() == {"lab": "Seed lab"}
    window.go("lots")
    settle(window)
    assert window.lots.table.model().rowCount() == 2
    qtbot.keyClicks(window.lots.search, "acala")
    window.lots.table.activated.emit(window.lots.table.model().index(0, 0))
    settle(window)
    assert (window.grade.review.isVisible(), window.grade.review.lot.name) == (True, "A-renamed")


def test_a_record_that_a_command_has_changed_is_not_written_over(window, photos, submit):
    review = submit(window, photos / "A")
    grade([record := review.autosave.path, photos / "B"], COTTON_MODEL, out=record.parent, overwrite=True)
    review.confirm()
    assert (review.autosave.saved, len(Lot.open(record).photos)) == (False, 2)
    review.autosave.saved = True  # So that closing asks nothing.


def test_moved_photos_are_located_and_archived(window, photos, submit, settle, choose_folder, tmp_path):
    review = submit(window, photos / "A")
    choose_folder(photos.rename(tmp_path / "moved"))
    review.menu.locate_photos()
    settle(window)
    assert Lot.open(review.autosave.path).photos[0].path == tmp_path / "moved" / "A" / "0.jpg"
    choose_folder(tmp_path / "shelf")
    review.menu.export(archive=True)
    settle(window)
    assert [path.name for path in tmp_path.glob("shelf/*/photos/*.jpg")] == ["0.jpg"]


@pytest.mark.parametrize(("answer", "seeds"), [("One lot of each", [40, 40]), ("All one lot", [80]), ("Cancel", [])])
def test_a_folder_of_folders_is_asked_about(window, photos, submit, monkeypatch, tmp_path, answer, seeds):
    def choose(box):
        next(button for button in box.buttons() if button.text() == answer).click()

    monkeypatch.setattr(QMessageBox, "exec", choose)
    submit(window, photos)
    QApplication.processEvents()
    assert [Lot.open(path).counted().sum() for path in tmp_path.glob("home/lots/*/lot.json")] == seeds
