"""Keeping a lot's record on disk in step with its review."""

from contextlib import suppress
from pathlib import Path

from PySide6.QtCore import QLockFile, Qt, Signal
from PySide6.QtWidgets import QMessageBox, QWidget

from cottoneye.app.page import Page
from cottoneye.app.settings import unused_path
from cottoneye.app.widgets import Button, Label, plain_tip, row, set_tone
from cottoneye.app.words import tr
from cottoneye.seeds.record import Lot
from cottoneye.seeds.register import RECORD


class Autosave(QWidget):
    """Shows whether the lot is saved, and offers another folder when it is not."""

    opened = Signal(Path)
    """The record of a lot that could be taught from, which the demo's is not."""

    def __init__(self, page: Page) -> None:
        super().__init__()
        self._page, self.saved = page, True
        self.lot: Lot | None = None
        self.path = Path()
        self._stamp: tuple[int, int] | None = None
        self._lock: QLockFile | None = None
        self._state, self.elsewhere = Label(role="small"), Button("Save elsewhere…", self._save_elsewhere)
        self.setLayout(row(self._state, self.elsewhere))

    def take(self, lot: Lot, path: Path) -> bool:
        """Refuses a record that another window has open, as each would overwrite the other's corrections."""
        with suppress(OSError):  # Saving will say why.
            path.parent.mkdir(parents=True, exist_ok=True)
        lock = QLockFile(str(path.with_name(f".{path.name}.lock")))
        lock.setStaleLockTime(0)
        if not lock.tryLock(0) and lock.error() == QLockFile.LockError.LockFailedError:
            self._page.banner.tell("warn", "This lot is open in another window", str(path))
            return False
        self._unlock()
        self.lot, self.path, self._lock, self.saved = lot, path, lock, True
        self._stamp = _stamp(path)
        self._page.settings.note_recent("lots", path)
        self._page.settings.note_name(path, lot.name)
        if not path.exists():
            self.save()
        self.refresh()
        if not lot.model.drawn:
            self.opened.emit(path)
        return True

    def save(self) -> None:
        """On the window's thread, so that no edit is shown before it is in the file."""
        assert self.lot
        if _stamp(self.path) not in (None, self._stamp):  # As when a command has added trays to it.
            self.saved = False
            self._page.banner.tell(
                "bad", "Another program has changed this lot. Save yours elsewhere, or open it again"
            )
            return self.refresh()
        try:
            self.lot.save(self.path)
            self._stamp = _stamp(self.path)
        except OSError as error:
            self.saved = False
            self._page.banner.fail("The lot could not be saved. Free some space, or save it elsewhere", error)
        else:
            if not self.saved:
                self._page.banner.dismiss()
            self.saved = True
            self._page.settings.note_name(self.path, self.lot.name)
        return self.refresh()

    def release(self) -> bool:
        """Let the lot go, unless that would lose work which the user wants to keep."""
        if not self.saved:
            self.save()
        if not self.saved and not self._ask_to_leave():
            return False
        self._unlock()
        self.lot, self.saved = None, True
        return True

    def refresh(self) -> None:
        self._state.setText(tr("All changes saved") if self.saved else tr("Not saved"))
        self._state.setToolTip(plain_tip(str(self.path)))
        set_tone(self._state, "" if self.saved else "bad")
        self.elsewhere.setVisible(not self.saved)

    def _unlock(self) -> None:
        if self._lock:
            self._lock.unlock()

    def _save_elsewhere(self) -> None:
        if self.lot and (folder := self._page.settings.ask_folder(self, "lots", tr("Choose where to save the lot"))):
            self._page.banner.dismiss()
            self.take(self.lot, unused_path(folder, self.lot.name) / RECORD)

    def _ask_to_leave(self) -> bool:
        box = QMessageBox(QMessageBox.Icon.Warning, "cottoneye", tr("This lot's latest changes are not saved."))
        box.setParent(self, Qt.WindowType.Dialog)
        save = box.addButton(tr("Save elsewhere…"), QMessageBox.ButtonRole.AcceptRole)
        discard = box.addButton(tr("Discard them"), QMessageBox.ButtonRole.DestructiveRole)
        box.addButton(QMessageBox.StandardButton.Cancel)
        box.exec()
        if box.clickedButton() is save:
            self._save_elsewhere()
        return self.saved or box.clickedButton() is discard


def _stamp(path: Path) -> tuple[int, int] | None:
    with suppress(OSError):
        return (status := path.stat()).st_mtime_ns, status.st_size
    return None
