"""What the window remembers between starts, and where it keeps new files."""

import itertools
import json
import re
from datetime import date
from pathlib import Path
from typing import Any

from PySide6.QtCore import QSettings
from PySide6.QtWidgets import QFileDialog, QWidget

_MAX_RECENT = 8
_MAX_NAME = 50


class Settings:
    """`home` is the folder for lots, taught models and saved detections."""

    def __init__(self, store: QSettings, home: Path) -> None:
        self._store, self.home = store, home
        store.beginGroup("version-1")  # A later layout takes another group, so no version misreads another's.

    def get(self, key: str, default: Any = None) -> Any:
        try:
            return json.loads(self._store.value(key))
        except (TypeError, ValueError):
            return default

    def set(self, key: str, value: Any) -> None:
        self._store.setValue(key, json.dumps(value))

    def recent(self, kind: str) -> list[Path]:
        """The files of one kind that are still there, newest first."""
        return [path for path in map(Path, self.get(f"recent/{kind}", [])) if path.is_file()]

    def note_recent(self, kind: str, path: Path) -> None:
        paths = dict.fromkeys([str(path.absolute()), *self.get(f"recent/{kind}", [])])
        self.set(f"recent/{kind}", list(paths)[:_MAX_RECENT])

    def lot_name(self, record: Path) -> str:
        """As it was when the lot was last open. Its folder keeps the name that it was made with."""
        return self.get("lot-names", {}).get(str(record.absolute()), record.parent.name)

    def note_name(self, record: Path, name: str) -> None:
        if self.lot_name(record) != name:
            names = self.get("lot-names", {}) | {str(record.absolute()): name}
            self.set("lot-names", {path: names[path] for path in self.get("recent/lots", []) if path in names})

    def ask_files(self, parent: QWidget, kind: str, title: str, types: str, many: bool = False) -> list[Path]:
        """Ask for files, starting where the last of this `kind` were."""
        if many:
            names = QFileDialog.getOpenFileNames(parent, title, self._folder(kind), types)[0]
        else:
            names = [QFileDialog.getOpenFileName(parent, title, self._folder(kind), types)[0]]
        if paths := [Path(name) for name in names if name]:
            self.set(f"folder/{kind}", str(paths[0].parent))
        return paths

    def ask_folder(self, parent: QWidget, kind: str, title: str) -> Path | None:
        if not (name := QFileDialog.getExistingDirectory(parent, title, self._folder(kind))):
            return None
        self.set(f"folder/{kind}", name)
        return Path(name)

    def _folder(self, kind: str) -> str:
        return self.get(f"folder/{kind}", str(self.home / kind if (self.home / kind).is_dir() else self.home.parent))


def unused_path(folder: Path, name: str, suffix: str = "") -> Path:
    """A new path in `folder`, from today's date and as much of a user's `name` as any file system takes."""
    safe = re.sub(r'[\x00-\x1f<>:"/\\|?*]', "_", name)[:_MAX_NAME]
    stem = f"{date.today()} {safe}".rstrip(". ")
    stems = itertools.chain([stem], (f"{stem} ({number})" for number in itertools.count(2)))
    return next(path for each in stems if not (path := folder / f"{each}{suffix}").exists())
