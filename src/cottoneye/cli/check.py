from collections import Counter
from typing import TYPE_CHECKING

from cottoneye.cli.common import Data, Json, Out, Overwrite, print_json, print_table, progress_bar

if TYPE_CHECKING:
    from cottoneye.data.check import Finding

_NOTES_SHOWN = 3


def run(data: Data, /, *, out: Out = None, overwrite: Overwrite = False, json: Json = False) -> int:
    """Audit a labelled set: faults, class balance, box sizes, duplicates and leaks between its parts.

    Draws a contact sheet of the labels as they were read. Exits 1 if there are faults.
    """
    from cottoneye.data.check import check

    with progress_bar() as progress:
        audit = check(data, out=out, overwrite=overwrite, progress=progress)
    if json:
        print_json(audit)
        return 1 if audit.faults else 0

    if audit.photos:
        rows = [["photos", *audit.photos.values(), ""]]
        for name, parts in audit.boxes.items():
            sizes = audit.sizes_px.get(name)
            rows.append([name, *parts.values(), "{1:.0f} ({0:.0f} to {2:.0f})".format(*sizes) if sizes else ""])
        print_table([f"{audit.format} set", *audit.photos, "median size, px (5% to 95%)"], rows)
        exact, crossing = (sum(getattr(each, key) for each in audit.duplicates) for key in ("exact", "crosses_splits"))
        near = len(audit.duplicates) - exact
        print(f"\nGroups of duplicates: {exact:,} exact, {near:,} near, {crossing:,} of them across parts")
    shown: Counter[str] = Counter()
    for note in audit.notes:
        shown[note.cause] += 1
        if shown[note.cause] <= _NOTES_SHOWN:
            print(f"note: {_line(note)}")
    if hidden := sum(max(0, count - _NOTES_SHOWN) for count in shown.values()):
        print(f"note: --json lists {hidden:,} more like these")
    for fault in audit.faults:
        print(f"fault: {_line(fault)}")
    if audit.sheet:
        print(f"Labels as read: {audit.sheet}")
    print(f"Faults: {len(audit.faults):,}" if audit.faults else "No faults.")
    return 1 if audit.faults else 0


def _line(finding: "Finding") -> str:
    return f"{finding.file}{f':{finding.line}' if finding.line else ''}: {finding.problem} [{finding.cause}]"
