import errno
import shutil

import numpy as np
import pytest
from PySide6.QtCore import QLockFile, QPointF, Qt
from PySide6.QtWidgets import QApplication, QLabel, QMessageBox

from cottoneye.core import boxes
from cottoneye.jobs.lot_photos import grade_photos
from cottoneye.models import COTTON_MODEL
from cottoneye.seeds.record import Lot
from cottoneye.seeds.verdict import assess


@pytest.fixture(scope="module")
def graded(trays):
    return grade_photos(trays, COTTON_MODEL, limit_percent=40)


@pytest.fixture
def record(graded, tmp_path):
    graded.save(path := tmp_path / "lot" / "lot.json")
    return path


@pytest.fixture
def review(window, record, settle):
    window.open_files([record])
    settle(window)
    return window.grade.review


def click_photo(qtbot, view, point):
    scale, corner = view.placement()
    qtbot.mouseClick(view, Qt.MouseButton.LeftButton, pos=QPointF(*(np.array(point) * scale + corner)).toPoint())


def test_a_lot_goes_from_dropped_photos_to_its_report(qtbot, window, trays, drop, settle, choose_folder, tmp_path):
    window.go("grade")
    form, review = window.grade.form, window.grade.review
    drop(window.grade, trays, COTTON_MODEL)
    assert form.picker.warning.isVisible()
    qtbot.keyClicks(form.name, "<b>A/7</b>")
    qtbot.keyClicks(form.limit, "40,5")
    form.submit.click()
    settle(window)
    assert (review.verdict.word.text(), review.lot.limit_percent, len(review.lot.seeds)) == ("Pass", 40.5, 80)
    assert "only drawings" in review.verdict.warnings.text()
    assert review.autosave.path.parent.parent == tmp_path / "home" / "lots"
    assert all(label.textFormat() == Qt.TextFormat.PlainText for label in window.findChildren(QLabel) if label.text())

    review.limit.selectAll()
    qtbot.keyClicks(review.limit, "1")
    assert review.verdict.word.text() == "Fail"
    choose_folder(tmp_path / "reports")
    for _ in range(2):
        review.menu.export_button.click()
        settle(window)
    reports = list(tmp_path.glob("reports/*/report.html"))
    assert len(reports) == 2
    assert "&lt;b&gt;A/7" in reports[0].read_text(encoding="utf-8")


def test_one_key_regrades_and_the_record_has_it_at_once(qtbot, review, record, graded):
    first, second = assess(graded).to_check[:2]
    qtbot.keyClick(review.grid, Qt.Key.Key_2)
    qtbot.keyClick(review.grid, Qt.Key.Key_Return)
    saved = Lot.open(record)
    assert saved.seeds["grade"][[first, second]].tolist() == [1, graded.seeds["grade"][second]]
    assert set(np.flatnonzero(saved.seeds["reviewed"])) == {first, second}
    assert review.verdict.grounds.text() == assess(saved).headline.text()


def test_confirming_a_page_takes_only_the_seeds_on_show(qtbot, review, record, until):
    on_show = review.grid.order[review.grid.page()]
    assert 8 <= len(on_show) < 40
    until(lambda: set(on_show) <= set(review.grid.crops))
    qtbot.keyClick(review.grid, Qt.Key.Key_Return, Qt.KeyboardModifier.ShiftModifier)
    assert set(np.flatnonzero(Lot.open(record).seeds["reviewed"])) == set(on_show)
    assert review.grid.page()[0] == len(on_show)


def test_clicks_add_and_remove_seeds_and_undo_outlives_a_restart(qtbot, review, record, graded, launch, settle):
    tray = review.tray
    false = np.flatnonzero(graded.seeds["photo"] == tray.photo)[5]
    tray.remove.click()
    click_photo(qtbot, tray.view, boxes.centres(graded.seeds["xyxy"][false]))
    assert review.verdict.assessment.seeds == 79
    tray.add.click()
    click_photo(qtbot, tray.view, (300, 200))
    qtbot.keyClick(tray.view, Qt.Key.Key_2)
    saved = Lot.open(record)
    assert saved.seeds["grade"][[false, 80]].tolist() == [saved.no_seed, 1]
    assert boxes.centres(saved.seeds["xyxy"][80]) == pytest.approx((300, 200), abs=4)

    window = launch()
    window.grade.form.recent.itemClicked.emit(window.grade.form.recent.item(0))
    settle(window)
    for _ in range(4):
        qtbot.keyClick(window.grade.review.grid, Qt.Key.Key_Z, Qt.KeyboardModifier.ControlModifier)
    settle(window)
    assert (Lot.open(record).seeds == graded.seeds).all()
    assert sorted(window.grade.review.grid.order) == list(range(80))


def test_a_full_disk_loses_no_correction(qtbot, window, review, record, monkeypatch, choose_folder, tmp_path):
    save = Lot.save

    def save_unless_full(lot, path):
        if path == record:
            raise OSError(errno.ENOSPC, "No space left on device", path)
        save(lot, path)

    monkeypatch.setattr(Lot, "save", save_unless_full)
    monkeypatch.setattr(QMessageBox, "exec", lambda box: box.button(QMessageBox.StandardButton.Cancel).click())
    qtbot.keyClick(review.grid, Qt.Key.Key_3)
    assert "lot.json: No space left" in window.banner.detail.text()
    assert not window.close()
    choose_folder(tmp_path / "stick")
    review.autosave.elsewhere.click()
    assert len(Lot.open(next(tmp_path.glob("stick/*/lot.json"))).edits) == 2
    assert window.close()


def test_a_lot_that_is_open_in_another_window_is_refused(window, record, settle):
    lock = QLockFile(str(record.with_name(".lot.json.lock")))
    assert lock.tryLock(0)
    window.open_files([record])
    settle(window)
    assert "another window" in window.banner.title.text()
    assert window.grade.form.isVisible()


def test_seeds_whose_photos_are_gone_cannot_be_confirmed_by_the_page(qtbot, window, trays, settle, tmp_path):
    photo = shutil.copy(trays / "0.jpg", tmp_path / "tray.jpg")
    grade_photos(photo, COTTON_MODEL).save(tmp_path / "lot.json")
    photo.unlink()
    window.open_files([tmp_path / "lot.json"])
    settle(window)
    assert "moved or changed" in window.banner.detail.text()
    window.grade.review.confirm_page()
    assert not window.grade.review.lot.edits


def test_the_demo_runs_from_the_first_start_and_its_model_is_not_kept(window, launch, settle):
    assert window.start.isVisible()
    window.start.demo_button.click()
    settle(window)
    assert window.grade.review.verdict.word.text() == "Pass"
    assert QApplication.focusWidget() is window.grade.review.grid
    settle(window := launch())
    assert window.grade.form.picker.detector is None


def test_a_piece_is_confirmed_as_damage_and_a_heap_takes_no_grade(qtbot, window, record, settle):
    lot = Lot.open(record)
    loose = lot.seeds[:3]
    loose["kind"], loose["may_hide"], loose["confidence"] = (3, 1, 2), (30, 1, 0), (0, 0.9, 0.9)
    loose["grade"], loose["called"] = lot.no_seed, (lot.no_seed, 2, lot.no_seed)
    lot.save(record)
    window.open_files([record])
    settle(window)
    review = window.grade.review
    qtbot.keyClick(review.grid, Qt.Key.Key_1)
    assert "A heap has no one grade" in window.banner.title.text()
    review.grid.choose_seed(1)
    qtbot.keyClick(review.grid, Qt.Key.Key_C)
    assert Lot.open(record).seeds["reviewed"][:3].tolist() == [False, False, True]
    window.banner.button.click()
    assert Lot.open(record).seeds["reviewed"][:3].tolist() == [False, True, True]
    review.undo()
    review.undo()
    review.grid.choose_seed(1)
    qtbot.keyClick(review.grid, Qt.Key.Key_Return)
    assert Lot.open(record).seeds["grade"][:3].tolist() == [lot.no_seed, 2, lot.no_seed]
    assert (review.verdict.word.text(), review.lot.loose().sum()) == ("Undecided", 1)
    review.filter.activated.emit(review.filter.count() - 1)
    assert review.grid.order.tolist() == [2]


def test_the_keys_lead_through_a_spot_check_to_a_signed_verdict(qtbot, review, record):
    review.analyst.selectAll()
    qtbot.keyClicks(review.analyst, "Li Wei")
    foretold = len(review.verdict.assessment.to_check)
    assert (str(foretold) in review.heading.text(), "alone" in review.verdict.basis.text()) == (True, True)
    qtbot.keyClick(review.grid, Qt.Key.Key_Return)
    assert review.verdict.word.text() == "Undecided"
    review.undo()
    assert (review.verdict.word.text(), review.lot.edits) == ("Pass", [])
    for _ in range(80):
        if review.verdict.assessment.to_check:
            qtbot.keyClick(review.grid, Qt.Key.Key_Return)
    result = assess(Lot.open(record))
    assert (result.verdict, result.checked, result.analysts) == ("pass", True, ["Li Wei"])
    assert (result.reviewed < 45, review.heading.text()) == (True, "The spot check is done")
