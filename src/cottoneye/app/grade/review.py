"""A graded lot: its verdict, photos and review grid, with every edit saved as it is made."""

import getpass
from collections.abc import Callable
from pathlib import Path

import numpy as np
from PySide6.QtCore import Qt
from PySide6.QtGui import QColor
from PySide6.QtWidgets import QLineEdit, QWidget

from cottoneye.app.fields import LimitField
from cottoneye.app.grade.actions import ActionBar, KeyButton
from cottoneye.app.grade.autosave import Autosave
from cottoneye.app.grade.grid import SeedGrid
from cottoneye.app.grade.lot_menu import LotMenu
from cottoneye.app.grade.tray import TrayPanel
from cottoneye.app.grade.verdict import VerdictPanel
from cottoneye.app.page import Page
from cottoneye.app.widgets import STRETCH, Button, ComboBox, Label, Panel, column, row
from cottoneye.app.words import tr
from cottoneye.core import boxes
from cottoneye.runtime.finder.kinds import OTHER, PIECE
from cottoneye.seeds.pictures import inks
from cottoneye.seeds.record import Lot
from cottoneye.seeds.verdict import assess

_SPOT_CHECK, _ALL_GRADES = 0, 1  # The filter's first choices. The grades and other matter follow.


class Review(QWidget):
    def __init__(self, page: Page, new_lot: Callable[[], object]) -> None:
        super().__init__()
        self._page, self.autosave = page, Autosave(page)
        self.name, self.limit, self.filter = QLineEdit(), LimitField(), ComboBox()
        self.analyst, self.heading = QLineEdit(page.settings.get("analyst") or getpass.getuser()), Label(role="strong")
        self.analyst.textEdited.connect(self._take_analyst)
        self.analyst.setMaximumWidth(130)
        self.name.setMaximumWidth(200)
        self.filter.setFixedWidth(150)
        self.name.textEdited.connect(self._take_fields)
        self.limit.textEdited.connect(self._take_fields)
        self.filter.activated.connect(self._arrange)
        self.verdict, self.tray, self.grid = VerdictPanel(), TrayPanel(page.banner), SeedGrid(page.banner)
        self.tray.view.clicked.connect(self._click)
        self.grid.chosen_changed.connect(lambda: self.tray.show_seeds(self.grid.chosen))
        for field in (self.name, self.limit, self.analyst):
            field.returnPressed.connect(self.grid.setFocus)
        self.menu = LotMenu(page, self.autosave, self._grown)
        self.menu.changing.connect(lambda: self.setEnabled(False))
        page.worker.busy_changed.connect(lambda busy: self.setEnabled(self.isEnabled() or not busy))

        heading = row(2, self.heading, STRETCH, self.filter)
        panels = row(self.verdict, (self.tray, 10), (Panel("card", column(heading, self.grid), 10), 9), gap_px=10)
        body = QWidget()
        self.undo_button = KeyButton("Undo", self.undo, body, "Ctrl+Z")
        self.actions_bar = ActionBar(
            body,
            KeyButton("Confirm", self.confirm, body, "Enter", "Return", "Enter"),
            KeyButton("Confirm page", self.confirm_page, body, "Shift+Enter", "Shift+Return", "Shift+Enter"),
            KeyButton("Not a seed", self.remove, body, "Del", "Del", "Backspace"),
            KeyButton("All chaff", lambda: self.remove_chaff(), body, "C"),
            self.undo_button,
        )
        self.actions_bar.regraded.connect(self.regrade)
        self.grid.setContextMenuPolicy(Qt.ContextMenuPolicy.CustomContextMenu)
        self.grid.customContextMenuRequested.connect(self.actions_bar.offer_all)
        body.setLayout(column((panels, 1), self.actions_bar, gap_px=10))
        top = row(
            Label("Lot name"),
            (self.name, 30),
            10,
            Label("Damage limit"),
            self.limit,
            Label("%"),
            10,
            Label("Analyst"),
            (self.analyst, 20),
            14,
            self.autosave,
            STRETCH,
            Button("Another lot", new_lot, "plus"),
            self.menu,
        )
        self.setLayout(column(top, (body, 1), gap_px=10))

    @property
    def lot(self) -> Lot:
        assert self.autosave.lot
        return self.autosave.lot

    def take(self, lot: Lot, path: Path) -> bool:
        if not self.autosave.take(lot, path):
            return False
        self._show_lot()
        return True

    def _grown(self) -> None:
        self.autosave.save()
        self._show_lot()

    def _show_lot(self) -> None:
        lot = self.lot
        self._colours = [QColor(*ink) for ink in inks(lot)]
        self.name.setText(lot.name)
        self.limit.set_number(lot.limit_percent)
        self.grid.take(lot, self._colours)
        self.tray.take(lot, self._colours)
        self.actions_bar.take(lot.grades, self._colours[: lot.no_seed])
        lot.analyst, self._view = self.analyst.text().strip(), _SPOT_CHECK
        self.filter.clear()
        self.refresh()
        self._arrange(_SPOT_CHECK)

    def regrade(self, grade: str) -> None:
        self._review(lambda seeds: self.lot.regrade(seeds, grade))

    def confirm(self) -> None:
        self._review(self.lot.confirm)

    def remove(self) -> None:
        self._review(self.lot.remove)

    def remove_chaff(self, pieces: bool = False) -> None:
        """Pieces are damage, so they go with the chaff only at a second request."""
        banner, lot = self._page.banner, self.lot
        if count := lot.remove_chaff(pieces):
            if len(chosen := self.grid.chosen) and lot.seeds["reviewed"][chosen].all():
                self._move_on(chosen)
            self._edited()
        banner.tell("good", "Chaff marked as not a seed", tr("Objects: {count:,}", count=count))
        if not pieces and (lot.loose() & (lot.seeds["kind"] == PIECE)).any():
            banner.offer(
                "The pieces are chaff too", lambda: self.remove_chaff(True) if self.autosave.lot is lot else None
            )

    def confirm_page(self) -> None:
        """Only seeds whose crops are on show count as seen."""
        if not (tiles := self.grid.page()) or not all(seed in self.grid.crops for seed in self.grid.order[tiles]):
            return
        seeds = self.grid.order[tiles]
        if len(seeds := seeds[~self.lot.seeds["reviewed"][seeds]]):
            self._begin_check()
            self.lot.confirm(seeds)
            self._edited()
        self.grid.next_page(tiles[-1] + 1)

    def undo(self) -> None:
        if (edit := self.lot.undo()) and edit.photos:
            self._page.banner.dismiss()
            self._grown()
        elif edit:
            if self.lot.edits and self.lot.edits[-1].action == "check":  # The first key made both.
                self.lot.undo()
            for seed in edit.seeds[:1]:
                (self.grid.forget if edit.action == "add" else self.grid.choose_seed)(seed)
            self._edited()

    def refresh(self) -> None:
        if self.autosave.lot:
            self.filter.offer([tr("Spot check"), tr("All grades"), *self.lot.grades, tr("other")], self._view)
            self._assess()

    def _arrange(self, choice: int) -> None:
        order, seeds, self._view = self.lot.doubtful_first(), self.lot.seeds, choice
        if choice == _SPOT_CHECK:
            heaps = np.flatnonzero(self.lot.patches() & self.lot.loose())
            order = np.concatenate([heaps, assess(self.lot).spot_check.left])
        elif choice > _ALL_GRADES + self.lot.no_seed:
            order = np.flatnonzero(seeds["kind"] == OTHER)
            order = order[np.argsort(-boxes.areas(seeds["xyxy"][order]), kind="stable")]
        elif choice > _ALL_GRADES:
            order = order[seeds["grade"][order] == choice - _ALL_GRADES - 1]
        self.grid.arrange(order)
        self.grid.setFocus()
        self._assess()

    def _review(self, edit: Callable[[np.ndarray], None]) -> None:
        """Apply an edit to the chosen seeds, and move on to the next unless the analyst is working on the photo."""
        if len(seeds := self.grid.chosen):
            if not self.tray.view.hasFocus() and self.lot.called_seeds()[seeds].any():
                self._begin_check()
            edits = len(self.lot.edits)
            edit(seeds)
            if len(self.lot.edits) == edits:
                self._page.banner.tell("warn", "A heap has no one grade. Add its seeds, and then mark it as not a seed")
            if not self.tray.view.hasFocus():
                self._move_on(seeds)
            self._edited()

    def _begin_check(self) -> None:
        if self._view == _SPOT_CHECK:
            self.lot.start_check(self.lot.analyst)

    def _move_on(self, seeds: np.ndarray) -> None:
        """To the tile after these seeds. A spot check passes over those that have been looked at."""
        tile = int(np.flatnonzero(np.isin(self.grid.order, seeds))[-1]) + 1
        if self._view == _SPOT_CHECK and not (seen := self.lot.seeds["reviewed"][self.grid.order]).all():
            tile = (tile + int(np.roll(seen, -tile).argmin())) % len(seen)
        self.grid.choose_tile(tile)

    def _click(self, x: float, y: float) -> None:
        if (photo := self.tray.photo) is None:
            return
        if self.tray.add.isChecked():
            self.grid.choose_seed(self.lot.add(photo, self.lot.box_at(photo, x, y), self.lot.sound))
            self._edited()
        elif (seed := self.lot.seed_at(photo, x, y)) is not None:
            self.grid.choose_seed(seed)
            if self.tray.remove.isChecked() and not self.lot.patches()[seed]:  # A stray click must not clear a heap.
                self.lot.remove(seed)
                self._edited()

    def _take_fields(self) -> None:
        self.lot.name, self.lot.limit_percent = self.name.text().strip() or self.lot.name, self.limit.number
        self.autosave.save()
        self._assess()

    def _take_analyst(self, name: str) -> None:
        self.lot.analyst = name.strip()
        self._page.settings.set("analyst", self.lot.analyst)

    def _edited(self) -> None:
        self.autosave.save()
        self._assess()
        self.tray.show_seeds(self.grid.chosen)
        self.grid.viewport().update()

    def _assess(self) -> None:
        self.verdict.display(result := assess(self.lot), self.lot.sound, self._colours[: self.lot.no_seed])
        if self._view != _SPOT_CHECK:
            self.heading.setText(tr("Doubtful seeds first"))
        elif left := len(result.to_check):
            self.heading.setText(tr("Seeds left to check: about {count:,}", count=left))
        else:
            self.heading.setText(tr("The spot check is done"))
        self.undo_button.setEnabled(bool(self.lot.edits))
