"""The first tab: what the program does, and the way to a demo."""

from collections.abc import Callable

from PySide6.QtCore import Qt, Signal
from PySide6.QtWidgets import QWidget

from cottoneye.app.widgets import STRETCH, Button, Glyph, Label, Panel, column, holding, row


class StartPage(QWidget):
    chosen = Signal(str)
    """The name of a tab."""

    def __init__(self, lot_demo: Callable[[], None], row_demo: Callable[[], None]) -> None:
        super().__init__()
        self.demo_button = Button("Try the demo", lot_demo, "play", "primary")
        self.demo_button.setMinimumHeight(40)
        cards = row(
            _card(
                "count",
                Label("Count any seeds", "heading", wrap=True),
                Label("Get a tray's count, sizes and thousand-seed weight. It needs no teaching.", "quiet", wrap=True),
                Button("Count a tray", lambda: self.chosen.emit("count")),
            ),
            _card(
                "teach",
                Label("First, teach it your grades", "heading", wrap=True),
                Label(
                    "Sort about 100 seeds of each grade by hand and photograph them. There are no boxes to draw.",
                    "quiet",
                    wrap=True,
                ),
                Button("Teach grades", lambda: self.chosen.emit("teach")),
            ),
            _card(
                "grade",
                Label("Then grade each lot", "heading", wrap=True),
                Label(
                    "Drop in a lot's photos, check the doubtful seeds, and export a report with its verdict.",
                    "quiet",
                    wrap=True,
                ),
                Button("Grade a lot", lambda: self.chosen.emit("grade")),
            ),
            _card(
                "detect",
                Label("Or watch a model at work", "heading", wrap=True),
                Label("Find and count top buds or seeds in photos, a video or a live camera.", "quiet", wrap=True),
                Button("Open Detect", lambda: self.chosen.emit("detect")),
                Button("Play a drawn row", row_demo),
            ),
            gap_px=14,
        )
        content = holding(
            column(
                Label("From photos of seed to a lot verdict", "hero"),
                Label(
                    "cottoneye learns your grades from seeds that you have sorted, then counts the damage in each lot.",
                    "lead",
                    wrap=True,
                ),
                12,
                row(
                    self.demo_button,
                    6,
                    (Label("Grades 400 drawn cotton seeds in a few seconds. It needs no photos.", "quiet"), 1),
                ),
                26,
                cards,
                12,
                Label("Your photos stay on this computer. Nothing is uploaded.", "small"),
            )
        )
        content.setFixedWidth(1010)
        self.setLayout(column(STRETCH, row(STRETCH, content, STRETCH), STRETCH, 30))


def _card(glyph: str, heading: Label, text: Label, *buttons: Button) -> tuple[Panel, int]:
    text.setAlignment(Qt.AlignmentFlag.AlignTop)
    text.setMinimumHeight(60)
    return Panel("card", column(Glyph(glyph, 34), 4, heading, (text, 1), *buttons), 18), 1
