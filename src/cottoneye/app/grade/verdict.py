"""The verdict, its grounds, and the share of each grade."""

from PySide6.QtCore import QPointF, QRectF, Qt
from PySide6.QtGui import QColor, QPainter, QPaintEvent, QPen
from PySide6.QtWidgets import QWidget

from cottoneye.app import theme
from cottoneye.app.widgets import STRETCH, Label, Panel, column, scrolling, set_tone, show_text
from cottoneye.app.words import tr
from cottoneye.messages import Message
from cottoneye.seeds.interval import percent
from cottoneye.seeds.verdict import Assessment

_RIGHT = Qt.AlignmentFlag.AlignRight


class VerdictPanel(Panel):
    def __init__(self) -> None:
        self.word, self.grounds, self._gauge = Label(role="hero"), Label(wrap=True), _Gauge()
        self.basis = Label(role="strong", wrap=True)
        self._box = Panel("panel", column(self.word, self.grounds, self._gauge, self.basis, gap_px=4), 12)
        self.reasons, self.warnings, self.remedies = (Label(role="note", wrap=True) for _ in range(3))
        set_tone(self.warnings, "warn")
        self._total, self._shares, self._footnote = Label(role="strong"), _Shares(), Label(role="small", wrap=True)
        notes = self.remedies, self.warnings, self._footnote
        content = column(self._box, self.reasons, 2, self._total, self._shares, *notes, STRETCH)
        super().__init__("card", column(scrolling(content)), 10)
        self.setFixedWidth(300)
        self.assessment: Assessment | None = None

    def display(self, result: Assessment, sound: str, colours: list[QColor]) -> None:
        self.assessment = self._gauge.result = result
        self._gauge.tone = tone = theme.VERDICT_TONES.get(result.verdict or "", "")
        self.word.setText(tr(result.verdict or "no_limit"))
        self.grounds.setText(tr(result.headline))
        self.basis.setText(tr(result.basis))
        for widget in (self.word, self._box):
            set_tone(widget, tone)
        self._gauge.setVisible(result.damaged is not None)
        self._gauge.update()
        show_text(self.reasons, _paragraphs(result.reasons))
        show_text(self.warnings, _paragraphs(result.warnings))
        self._total.setText(tr("Seeds counted: {count:,}", count=result.seeds))
        self._shares.display(result.counts, colours)
        self._footnote.setText(tr("counts_note", sound=sound))
        lines = [f"• {tr(note)}" for note in result.remedies]
        show_text(self.remedies, "\n".join([tr("would_settle"), *lines]) if lines else "")


def _paragraphs(notes: list[Message]) -> str:
    return "\n\n".join(tr(note) for note in notes)


class _Gauge(QWidget):
    """The damaged share and its interval on an axis, against the limit."""

    def __init__(self) -> None:
        super().__init__()
        self.result: Assessment | None = None
        self.tone = ""
        self.setFixedHeight(54)

    def paintEvent(self, event: QPaintEvent) -> None:
        if not self.result or not (damaged := self.result.damaged):
            return
        limit = self.result.limit_percent
        highest = max(100 * damaged.high, limit or 0)
        top = next((top for top in (2, 5, 10, 20, 30, 50) if top >= 1.15 * highest), 100)
        ink, y = theme.colour(self.tone or "accent"), 28

        def at(percentage: float) -> float:
            return 6 + (self.width() - 12) * percentage / top

        with QPainter(self) as painter:
            painter.setRenderHint(QPainter.RenderHint.Antialiasing)
            painter.setFont(theme.small_font())
            spans = (theme.colour("edge"), 3, 0, top), (ink, 10, 100 * damaged.low, 100 * damaged.high)
            for colour, width_px, low, high in spans:
                painter.fillRect(QRectF(at(low), y - width_px / 2, at(high) - at(low), width_px), colour)
            painter.setPen(QPen(ink, 2))
            painter.setBrush(theme.colour("card"))
            painter.drawEllipse(QPointF(at(100 * damaged.share), y), 6, 6)
            painter.setPen(theme.colour("quiet"))
            painter.drawText(self.rect().adjusted(4, y + 9, -4, 0), Qt.AlignmentFlag.AlignLeft, "0%")
            painter.drawText(self.rect().adjusted(4, y + 9, -4, 0), _RIGHT, f"{top}%")
            if limit is not None:
                painter.setPen(QPen(theme.colour("text"), 1.5))
                painter.drawLine(QPointF(at(limit), y - 10), QPointF(at(limit), y + 9))
                width_px = painter.fontMetrics().horizontalAdvance(text := tr("limit", limit=limit))
                painter.drawText(QPointF(min(max(at(limit) - width_px / 2, 0), self.width() - width_px), y - 14), text)


class _Shares(QWidget):
    """A name, a count and a bar for each grade."""

    ROW_PX = 32

    def __init__(self) -> None:
        super().__init__()
        self.display({}, [])

    def display(self, counts: dict[str, int], colours: list[QColor]) -> None:
        self._counts, self._colours = counts, colours
        self.setFixedHeight(self.ROW_PX * len(counts))
        self.update()

    def paintEvent(self, event: QPaintEvent) -> None:
        total, width_px = max(sum(self._counts.values()), 1), self.width()
        with QPainter(self) as painter:
            painter.setRenderHint(QPainter.RenderHint.Antialiasing)
            for (name, count), colour in zip(self._counts.items(), self._colours, strict=True):
                painter.setPen(theme.colour("text"))
                name = self.fontMetrics().elidedText(name, Qt.TextElideMode.ElideRight, width_px - 112)
                painter.drawText(QRectF(0, 0, width_px, 20), Qt.AlignmentFlag.AlignLeft, name)
                painter.drawText(QRectF(0, 0, width_px, 20), _RIGHT, percent(count / total))
                painter.setPen(theme.colour("quiet"))
                painter.drawText(QRectF(0, 0, width_px - 58, 20), _RIGHT, f"{count:,}")
                painter.setPen(Qt.PenStyle.NoPen)
                for ink, length_px in ((theme.colour("line"), width_px), (colour, max(width_px * count / total, 5))):
                    painter.setBrush(ink)
                    painter.drawRoundedRect(QRectF(0, 20, length_px, 5), 2.5, 2.5)
                painter.translate(0, self.ROW_PX)
