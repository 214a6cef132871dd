"""`lots`: the register of graded lots, to search, chart and export."""

import logging
from collections.abc import Iterable
from dataclasses import dataclass, field, fields
from datetime import datetime
from pathlib import Path
from typing import Any

from platformdirs import user_documents_path

from cottoneye.core.errors import InputError, UsageError
from cottoneye.core.files import StrPath, as_paths, refuse_overwrite, write_csv
from cottoneye.core.progress import Progress, silent
from cottoneye.core.workbook import Share, write_workbook
from cottoneye.messages import Language, Message
from cottoneye.seeds import register
from cottoneye.seeds.details import Details
from cottoneye.seeds.register import Entry

log = logging.getLogger(__name__)

_DETAILS = [one.name for one in fields(Details)]
_INKS = {"pass": "#116329", "fail": "#b3202c", "undecided": "#b8860b", None: "#57606a"}
_MARKERS = {"pass": "o", "fail": "X", "undecided": "D", None: "s"}
_MAX_INTERVALS = 200  # More would only hide each other.


def home() -> Path:
    """Where the window keeps its lots and models."""
    return user_documents_path() / "cottoneye"


def cells(entry: Entry, language: Language) -> list[str]:
    """What a list of lots shows, under `COLUMNS`."""
    share = "" if entry.share is None else f"{'≈' if entry.estimated else ''}{entry.share:.1%}"
    limit = "" if entry.limit_percent is None else f"{entry.limit_percent:g}%"
    words = [Message(key).text(language) for key in _outcome(entry)]
    details = [entry.details.get(key, "") for key in ("variety", "client")]
    return [entry.name, entry.created[:10], *details, f"{entry.seeds:,}", share, limit, *words]


COLUMNS = "column_lot date detail_variety detail_client seeds damaged_share limit_column result basis".split()  # noqa: SIM905


@dataclass
class Lots:
    entries: list[Entry]
    """Newest first."""
    errors: list[InputError] = field(default_factory=list)
    """The records that could not be read."""

    def search(self, text: str) -> "Lots":
        return Lots(register.search(self.entries, text), self.errors)

    def to_json(self) -> dict[str, Any]:
        names = [one.name for one in fields(Entry) if one.name not in ("identity", "changed_ns")]
        return {"lots": [{name: getattr(one, name) for name in names} for one in self.entries], "errors": self.errors}

    def export(self, path: StrPath, *, language: Language = "en", overwrite: bool = False) -> None:
        """Write every lot with all its details, as an .xlsx or a .csv file."""
        if (path := Path(path)).suffix.lower() not in (".xlsx", ".csv"):
            raise UsageError("bad_export_suffix", path)
        refuse_overwrite([path], overwrite)

        def say(*keys: str) -> list[Any]:
            return [Message(key).text(language) for key in keys]

        header = say("column_lot", "date", "result", "basis", "seeds", "damaged_share", "estimated")
        header += say("interval_low", "interval_high", "limit_column", *(f"detail_{key}" for key in _DETAILS), "record")
        rows = [
            [
                *(one.name, one.created[:10], *say(*_outcome(one)), one.seeds, _share(one.share), one.estimated),
                *map(_share, (one.low, one.high, None if one.limit_percent is None else one.limit_percent / 100)),
                *(one.details.get(key, "") for key in _DETAILS),
                one.record,
            ]
            for one in self.entries
        ]
        if path.suffix.lower() == ".csv":
            write_csv(path, header, rows)
        else:
            write_workbook(path, {say("register")[0]: [header, *rows]})

    def chart(
        self,
        path: StrPath,
        *,
        language: Language = "en",
        overwrite: bool = False,
        size_in: tuple[float, float] = (9, 4),
    ) -> None:
        """Draw each lot's damaged share and its interval against its date, as a .png, .svg or .pdf file."""
        from matplotlib import dates, ticker

        from cottoneye.media.charts import chart

        if (path := Path(path)).suffix.lower() not in (".png", ".svg", ".pdf"):
            raise UsageError("bad_chart_suffix", path)
        refuse_overwrite([path], overwrite)
        names = {verdict: Message(verdict or "no_limit").text(language) for verdict in _INKS}
        label = Message("damaged_share").text(language)
        with chart(path, *size_in, [label, *names.values()]) as figure:
            axes, few = figure.subplots(), len(self.entries) <= _MAX_INTERVALS
            for verdict, ink in _INKS.items():
                if own := [one for one in self.entries if one.verdict == verdict and one.share is not None]:
                    days = dates.date2num([datetime.fromisoformat(one.created).replace(tzinfo=None) for one in own])
                    shares, lows, highs = zip(*((one.share, one.low, one.high) for one in own), strict=True)
                    if few:
                        axes.vlines(days, lows, highs, ink, alpha=0.4, linewidth=2)
                    axes.plot(days, shares, _MARKERS[verdict], color=ink, ms=5 if few else 2, label=names[verdict])
            if axes.lines:
                figure.legend(loc="outside upper right", ncols=len(_INKS), frameon=False)
                axes.xaxis.set_major_locator(dates.AutoDateLocator(minticks=2, maxticks=6))
                first, last = axes.get_xlim()
                axes.xaxis.set_major_formatter(
                    dates.DateFormatter("%Y-%m-%d" if last - first > 6 else "%m-%d %H:%M:%S")
                )
            axes.set(ylabel=label, ylim=(0, None), **({} if axes.lines else {"xticks": []}))
            axes.yaxis.set_major_formatter(ticker.PercentFormatter(1))


def lots(folders: StrPath | Iterable[StrPath] = (), *, search: str = "", progress: Progress = silent) -> Lots:
    """The lots under `folders`: by default those of the window, and those under `runs`.

    `search` keeps the ones that hold each of its words in their name, date, details or verdict.
    """
    paths = as_paths(folders)
    for path in paths:
        if not path.is_dir():
            raise InputError("lots_take_a_folder" if path.exists() else "not_found", path)
    errors: list[InputError] = []
    entries = [
        entry
        for path in paths or (home() / "lots", Path("runs"))
        for entry in register.read_folder(path.absolute(), errors, progress)
    ]
    for error in errors:
        log.error(Message("skipped", reason=error))
    return Lots(register.latest(entries), errors).search(search)


def _outcome(entry: Entry) -> tuple[str, str]:
    return (
        entry.verdict or "no_limit",
        "basis_checked" if entry.checked else "basis_drawn" if entry.drawn else "basis_machine",
    )


def _share(value: float | None) -> Share | None:
    return None if value is None else Share(value)
