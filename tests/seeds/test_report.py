import csv
from dataclasses import replace
from pathlib import Path

import pytest

from cottoneye.seeds.report import write_report, write_table
from cottoneye.seeds.verdict import assess


def page(lot, folder, language="en"):
    write_report(lot, assess(lot), folder / "report.html", language)
    return (folder / "report.html").read_text("utf-8")


def test_names_stay_text(make_lot, tmp_path):
    lot = make_lot([(30, 5)], grades=("<b onclick=x>{0}", "=1+1"), trained_on="<script>", limit=5)
    lot.name, lot.photos = "@SUM(A1)<script>", [replace(lot.photos[0], path=Path('-"><script>.jpg'))]
    html = page(lot, tmp_path)
    assert "<script" not in html
    assert "<b onclick" not in html
    assert "&lt;b onclick=x&gt;{0}" in html
    write_table(lot, tmp_path / "seeds.csv")
    last = list(csv.DictReader((tmp_path / "seeds.csv").read_text("utf-8-sig").splitlines()))[-1]
    assert (last["lot"][:2], last["photo"][:2], last["grade"], last["number"]) == ("'@", "'-", "'=1+1", "35")


@pytest.mark.parametrize(
    ("language", "phrases"), [("en", ["Fail", "one side", "not shown"]), ("zh", ["不合格", "一面", "未予显示"])]
)
def test_a_report_stands_without_its_photos(make_lot, tmp_path, language, phrases):
    html = page(make_lot([(70, 30)] * 20, limit=5), tmp_path, language)
    assert [phrase for phrase in phrases if phrase not in html] == []


def test_a_lot_with_no_seeds_has_a_report(make_lot, tmp_path):
    assert "No seeds were found" in page(make_lot([(0, 0)], limit=5), tmp_path)
