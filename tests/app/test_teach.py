from pathlib import Path

import pytest
from PySide6.QtCore import Qt
from PySide6.QtWidgets import QApplication

from cottoneye import Detector
from cottoneye.media.images import write_image
from cottoneye.simulate.cotton import draw_cotton_tray


def tray(path, sound, broken, seed):
    write_image(path, draw_cotton_tray((sound, 0, broken), seed=seed, size_px=(400, 300), length_px=44, clumping=0)[0])
    return path


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    """Three trays of each grade, and one broken seed that was put among the sound."""
    folder = tmp_path_factory.mktemp("sorted")
    for number in range(3):
        tray(folder / "完好" / f"{number}.png", 16, 0, number)
        tray(folder / "broken" / f"{number}.png", 0, 16, 10 + number)
    write_image(folder / "完好" / "stray.png", draw_cotton_tray((0, 0, 1), seed=1, size_px=(96, 96))[0])
    return folder


@pytest.fixture
def page(window, backbone):
    window.settings.set("backbone", str(backbone))
    window.go("teach")
    return window.teach


def test_teach_grade_review_and_teach_again(qtbot, window, page, folder, drop, settle, launch, tmp_path):
    sound, broken, _ = page.grades.rows
    drop(sound.photos, folder / "完好")
    qtbot.keyClicks(broken.name, "R&D <i>")
    drop(broken.photos, *(folder / "broken").iterdir())
    sound.sound.click()
    page.teach_button.click()
    settle(window)
    first, outcome = page.outcome.taught, page.outcome
    assert first["grades"] == ["完好", "R&D <i>"]
    assert sum(int(outcome.confusion.item(1, column).text()) for column in (1, 2)) == first["seeds"]["R&D <i>"]
    assert any("stray.png" in outcome.suspects.item(number).text() for number in range(outcome.suspects.count()))

    outcome.use_button.click()
    drop(window.grade, tray(tmp_path / "lot.png", 10, 10, 99))
    window.grade.form.submit.click()
    settle(window)
    assert window.grade.review.actions_bar.buttons[1].text() == "R&&D <i>"
    for _ in range(5):
        qtbot.keyClick(window.grade.review.grid, Qt.Key.Key_Return)
    window.go("teach")
    page.again_button.click()
    settle(window)
    second = outcome.taught
    assert sum(second["seeds"].values()) == sum(first["seeds"].values()) + 5
    assert set((tmp_path / "home" / "models").iterdir()) == {Path(first["model"]), Path(second["model"])}

    entries, window = page.grades.entries, launch()
    assert (window.teach.grades.entries, window.teach.grades.sound, len(window.teach.lots)) == (entries, "完好", 1)
    window.go("grade")
    settle(window)
    assert window.grade.form.picker.detector.path == Path(first["model"])


def test_a_sorted_folder_fills_the_list_but_the_sound_grade_is_never_guessed(window, page, folder, drop):
    drop(page, folder)
    assert [name for name, _ in page.grades.entries] == ["broken", "完好"]
    page.teach_button.click()
    assert "which grade is undamaged" in window.banner.title.text()


def test_cancel_ends_the_teaching_and_leaves_no_model(page, folder, drop, until, tmp_path):
    drop(page, folder)
    page.grades.rows[1].sound.click()
    stages = []
    page.worker.progressed.connect(lambda stage, *_: stages.append(stage))
    page.teach_button.click()
    until(lambda: stages)
    page.cancel_button.click()
    assert page.teach_button.isEnabled()
    page.worker.wait()
    QApplication.processEvents()
    assert page.banner.isHidden()
    assert not (tmp_path / "home" / "models").exists()


def test_an_error_in_teaching_reaches_the_window(window, page, folder, drop, settle, tmp_path):
    window.settings.set("backbone", str(tmp_path / "gone"))
    drop(page, folder)
    page.grades.rows[1].sound.click()
    page.teach_button.click()
    settle(window)
    assert "the backbone is not here" in window.banner.detail.text()


def test_a_region_and_the_empty_tray_go_into_the_model(
    window, page, folder, drop, settle, untidy_tray, launch, tmp_path
):
    drop(page, folder)
    page.grades.rows[1].sound.click()
    write_image(tmp_path / "empty.png", untidy_tray(0, beads=12))
    drop(page.tray.empty, tmp_path / "empty.png")
    page.tray.region_button.click()
    settle(window)
    for corner in ((360, 300), (0, 30)):
        page.tray.dialog.view.clicked.emit(*corner)
    page.tray.dialog.use_button.click()
    page.teach_button.click()
    settle(window)
    card = Detector(page.outcome.taught["model"]).card
    assert (card.region, card.knows_litter) == ([0, 0.1, 0.9, 1], True)
    window = launch()
    window.go("teach")
    assert (window.teach.tray.region, window.teach.tray.empty.sources) == (card.region, [tmp_path / "empty.png"])
