import csv
import io
from dataclasses import replace
from pathlib import Path

import openpyxl
import pytest
from pypdf import PdfReader

from cottoneye import Details, grade
from cottoneye.seeds.report.content import compose
from cottoneye.seeds.report.pages import as_html, as_pdf
from cottoneye.seeds.verdict import assess


def page(lot, language="en"):
    return as_html(compose(lot, assess(lot), language)).decode()


def pdf_pages(lot):
    return [one.extract_text() for one in PdfReader(io.BytesIO(as_pdf(compose(lot, assess(lot))))).pages]


def test_names_stay_text(make_lot, tmp_path):
    lot = make_lot([(30, 5)], grades=("<b onclick=x>{0}", "=1+1"), trained_on="<script>", limit=5)
    lot.name, lot.photos = "@SUM(A1)<script>", [replace(lot.photos[0], path=Path('-"><script>.jpg'))]
    markup = Details(client="#panic() $x$ *b* ]", variety="{=A1}", lab="https://lab.example", remarks="caf\udce9\x01")
    graded = grade(lot, details=markup, out=tmp_path)
    html = graded.report.read_text("utf-8")
    assert "<script" not in html
    assert "<b onclick" not in html
    assert "&lt;b onclick=x&gt;{0}" in html
    last = list(csv.DictReader((tmp_path / "seeds.csv").read_text("utf-8-sig").splitlines()))[-1]
    assert (last["lot"][:2], last["photo"][:2], last["grade"], last["number"]) == ("'@", "'-", "'=1+1", "35")
    assert markup.client in PdfReader(graded.pdf).pages[0].extract_text()
    cells = [cell for sheet in openpyxl.load_workbook(tmp_path / "lot.xlsx") for row in sheet for cell in row]
    assert {"=1+1", "{=A1}", lot.name, markup.lab} <= {cell.value for cell in cells}
    assert [cell for cell in cells if cell.data_type == "f" or cell.hyperlink] == []


def test_the_workbook_holds_figures_as_numbers_and_says_who_edited(make_lot, tmp_path):
    lot = make_lot([(90, 10), (80, 20)], limit=5)
    lot.analyst = "first"
    lot.regrade([0, 1], "broken")
    grade(lot, out=tmp_path)
    book = openpyxl.load_workbook(tmp_path / "lot.xlsx")
    assert list(book["Counts"].values)[-1] == ("Total", 200, 168, 32, 0.16)
    assert dict(book["Result"].values)["Limit"] == 0.05
    assert list(book["Edits"].values)[1][1:] == ("first", "Given a grade", 2)
    assert book["Seeds"].max_row == 201


def test_each_page_of_the_pdf_has_its_number_and_the_lots_name(make_lot):
    pages = pdf_pages(make_lot([(27, 3)] * 90, limit=5))
    assert len(pages) > 1
    assert all("lot 7" in text and f"{number} / {len(pages)}" in text for number, text in enumerate(pages, 1))


def test_the_chinese_report_says_what_the_model_learned_from_in_chinese(make_lot):
    assert "sorted 的 15 张照片中的 1,300 粒种子" in page(
        make_lot([(9, 1)], trained_on="1,300 seeds in 15 photos of sorted"), "zh"
    )


@pytest.mark.parametrize(
    ("language", "phrases"), [("en", ["Fail", "one side", "not shown"]), ("zh", ["不合格", "一面", "未予显示"])]
)
def test_a_report_stands_without_its_photos(make_lot, language, phrases):
    html = page(make_lot([(70, 30)] * 20, limit=5), language)
    assert [phrase for phrase in phrases if phrase not in html] == []


def test_a_lot_with_no_seeds_has_a_report(make_lot):
    lot = make_lot([(0, 0)], limit=5)
    assert "No seeds were found" in page(lot)
    assert "No seeds were found" in pdf_pages(lot)[0]
