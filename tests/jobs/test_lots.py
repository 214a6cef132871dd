import os
import shutil

import openpyxl
import pytest

from cottoneye import Details, Lot, lots, read_image
from cottoneye.seeds.register import INDEX

AWKWARD = "=1+1'); DROP TABLE lots; -- 100%"


@pytest.fixture
def folder(make_lot, tmp_path):
    made = [("Good", 2, "新陆早 ６１"), ("Bad", 60, "Acala"), (AWKWARD, 20, "acala_2")]
    for day, (name, damaged, variety) in enumerate(made, 1):
        lot = make_lot([(200 - damaged, damaged)], limit=10)
        lot.name, lot.created, lot.details = name, f"2027-03-0{day}T10:00:00+08:00", Details(variety=variety)
        lot.save(tmp_path / "lots" / "2027" / str(day) / "lot.json")
    return tmp_path / "lots"


def names(found):
    return [entry.name for entry in found.entries]


@pytest.mark.parametrize(
    ("words", "wanted"),
    [
        ("", [AWKWARD, "Bad", "Good"]),
        ("ACALA fail", ["Bad"]),
        ("新陆早 61", ["Good"]),
        ("合格", ["Good"]),
        ("不合格", ["Bad"]),
        ("03-02", ["Bad"]),
        ("%", [AWKWARD]),
    ],
)
def test_a_search_takes_words_as_they_are_typed(folder, words, wanted):
    assert names(lots(folder, search=words)) == wanted


def test_only_changed_records_are_opened_again(folder, monkeypatch):
    lots(folder)
    lot = Lot.open(record := folder / "2027" / "1" / "lot.json")
    lot.name = "Renamed"
    lot.save(record)
    shutil.rmtree(folder / "2027" / "3")
    opened, real = [], Lot.open
    monkeypatch.setattr(Lot, "open", lambda path: opened.append(path) or real(path))
    assert (names(lots(folder)), names(lots(folder)), opened) == (["Bad", "Renamed"], ["Bad", "Renamed"], [record])


@pytest.mark.parametrize("spoil", [lambda index: index.unlink(), lambda index: index.write_text("no database" * 99)])
def test_the_index_is_rebuilt_whole(folder, spoil):
    before = lots(folder).entries
    spoil(folder / INDEX)
    assert lots(folder).entries == before
    assert (folder / INDEX).read_bytes().startswith(b"SQLite")


def test_the_latest_copy_of_a_record_stands_for_its_lot(folder):
    lot = Lot.open(record := folder / "2027" / "2" / "lot.json")
    os.utime(record, (1e9, 1e9))
    lot.limit_percent = 50
    lot.save(folder / "issued" / "lot.json")
    assert [entry.verdict for entry in lots(folder, search="bad").entries] == ["pass"]


def test_the_command_lists_exports_and_charts_and_names_a_bad_record(cli, folder, tmp_path):
    (folder / "lot.json").write_text("{")
    result = cli("lots", folder, "--export", "all.xlsx", "--chart", "all.png", "--json")
    assert (result.code, len(result.json["lots"]), len(result.json["errors"])) == (1, 3, 1)
    _, awkward, bad, _ = openpyxl.load_workbook(tmp_path / "all.xlsx").active
    assert (awkward[0].value, awkward[0].data_type) == (AWKWARD, "s")
    assert [cell.value for cell in bad[:6]] == ["Bad", "2027-03-02", "Fail", "Machine", 200, 0.3]
    assert (read_image(tmp_path / "all.png") == (0xB3, 0x20, 0x2C)).all(2).any()
    assert "an earlier result" in cli("lots", folder, "--export", "all.xlsx").err
    assert "Lots shown: 1 of 1" in cli("lots", folder, "--search", "good").out
