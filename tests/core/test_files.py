import csv
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from cottoneye import InputError
from cottoneye.core import files
from cottoneye.media.images import list_images


def test_a_failed_write_leaves_the_earlier_file_and_no_litter(tmp_path):
    files.write_text(path := tmp_path / "result.txt", "whole")
    with pytest.raises(OSError, match="full"), files.atomic(path) as partial:
        partial.write_text("ha")
        raise OSError("disk full")
    assert [one.read_text() for one in tmp_path.iterdir()] == ["whole"]


def test_text_in_a_table_never_runs_as_a_formula(tmp_path):
    files.write_csv(path := tmp_path / "table.csv", ["name", "x"], [["=1+1", -2], [" @cmd", 1], ["完好", 0]])
    with path.open(encoding="utf-8-sig", newline="") as file:
        assert list(csv.reader(file))[1:] == [["'=1+1", "-2"], ["' @cmd", "1"], ["完好", "0"]]


def test_text_in_another_encoding_is_refused_by_line(tmp_path):
    (path := tmp_path / "classes.txt").write_bytes("sound\nabîmée\n".encode("cp1252"))
    with pytest.raises(InputError, match=r"classes.txt:2: .*UTF-8"):
        files.read_text(path, 1)


def test_results_go_to_a_new_folder_unless_overwriting_is_asked(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    files.write_text(files.output_folder(None, "eval", ["a"]) / "a", "")
    assert files.output_folder(None, "eval", ["a"]) == Path("runs/eval-2")
    assert files.output_folder("runs/eval", "eval", ["a"], overwrite=True) == Path("runs/eval")
    with pytest.raises(InputError, match="overwrite=True"):
        files.output_folder("runs/eval", "eval", ["a"])


@given(st.lists(st.sampled_from(["a.jpg", "A.png", "b/a.jpg", "a-2.jpg", "a-3.jpg", "c.jpg"])))
def test_no_two_results_share_a_name(names):
    assert len({stem.casefold() for stem in files.unique_stems(map(Path, names))}) == len(names)


def test_jobs_that_start_together_get_a_folder_each_whose_pictures_are_no_input(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    first, second = (files.output_folder(None, "count", []) for _ in range(2))
    for folder in (first, Path()):
        (folder / "tray.jpg").touch()
    assert first != second
    assert (list_images("."), list_images(first)) == ([Path("tray.jpg")], [first / "tray.jpg"])


def test_a_runs_folder_of_the_users_own_keeps_its_photos_and_hides_results(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("runs").mkdir()
    for folder in (Path("runs"), files.output_folder(None, "check", [])):
        (folder / "tray.jpg").touch()
    assert list_images(".") == [Path("runs/tray.jpg")]
