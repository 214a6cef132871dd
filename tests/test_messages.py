import ast
import pickle
from pathlib import Path
from string import Formatter

import pytest

import cottoneye
from cottoneye import InputError, count
from cottoneye.messages import Message, catalogue, worded

PACKAGE = Path(cottoneye.__file__).parent
ENGLISH, CHINESE = catalogue("en"), catalogue("zh")
# By name, where a call has its code.
CODE_AT = dict.fromkeys(("Message", "InputError", "UsageError", "CottoneyeError", "MissingExtraError"), 0)
CODE_AT |= {"Fault": 1, "report": 2}
ANALYSTS_MEET = ("app", "core/card", "core/files", "core/stored", "media", "seeds", "teaching", "runtime", "counting")
ANALYSTS_MEET += ("jobs/grade", "jobs/lot_photos", "jobs/teach", "jobs/viewing", "jobs/detect")
# Mistakes that only a program can make, and what is said before there is a window.
PROGRAMS_MEET = {"not_image_like", "not_uint8", "bad_image_shape", "bad_confidence", "bad_scale", "detector_is_open"}
PROGRAMS_MEET |= {"taught_takes_no_scale", "unknown_language", "no_qt"}


@pytest.fixture(scope="module")
def trees():
    return {path.relative_to(PACKAGE).as_posix(): ast.parse(path.read_bytes()) for path in PACKAGE.rglob("*.py")}


def texts(node):
    return {one.value for one in ast.walk(node) if isinstance(one, ast.Constant) and isinstance(one.value, str)}


def calls(trees):
    """The file, code and call of each message whose code is written out."""
    for name, tree in trees.items():
        for call in (node for node in ast.walk(tree) if isinstance(node, ast.Call)):
            at = CODE_AT.get(getattr(call.func, "id", None) or getattr(call.func, "attr", ""))
            if at is not None and call.args[at:] and isinstance(code := call.args[at], ast.Constant | ast.IfExp):
                for text in texts(code) if isinstance(code, ast.Constant) else texts(code.body) | texts(code.orelse):
                    yield name, text, call


def fields(text):
    return {field for _, field, *_ in Formatter().parse(text) if field and field[0] not in "->"}


def test_every_message_is_in_the_catalogue_and_is_given_its_values(trees):
    found = list(calls(trees))
    assert len(found) > 200
    for name, code, call in found:
        assert code in ENGLISH, (name, code)
        given = {keyword.arg for keyword in call.keywords}
        assert None in given or fields(ENGLISH[code]) <= given, (name, code)


def test_all_that_an_analyst_can_meet_has_its_chinese(trees):
    met = {code for name, code, _ in calls(trees) if name.startswith(ANALYSTS_MEET)}
    assert met - PROGRAMS_MEET - set(CHINESE) == set()


def test_every_label_of_the_window_has_its_chinese(trees):
    makers = {
        "tr",
        "Label",
        "Button",
        "KeyButton",
        "PictureView",
        "PhotoDrop",
        "become",
        "tell",
        "fail",
        "saved",
        "start",
    }
    shown = {
        argument.value
        for name, tree in trees.items()
        for call in ast.walk(tree)
        if name.startswith("app") and isinstance(call, ast.Call)
        if (maker := getattr(call.func, "id", None) or getattr(call.func, "attr", "")) in makers
        for argument in (call.args[:1] if maker == "KeyButton" else [*call.args, *(k.value for k in call.keywords)])
        if isinstance(argument, ast.Constant) and str(argument.value)[:1].isupper() and isinstance(argument.value, str)
    }
    assert len(shown) > 100
    assert shown - set(CHINESE) == set()


def test_no_text_is_stale(trees):
    used = set().union(*map(texts, trees.values()), (PACKAGE / "seeds/report/chart.svg").read_text("utf-8").split('"'))
    built = ("unlike_", "grounds_", "some_", "detail_", "step_", "column_", "unit_")
    system = ("No space left", "Permission denied", "No such file", "Read-only file", "Is a directory")
    codes = {code.split("@")[0] for code in ENGLISH | CHINESE}
    assert {code for code in codes - used if not code.startswith(built + system)} == set()


def test_each_wording_has_the_same_values():
    for code, text in [*ENGLISH.items(), *CHINESE.items()]:
        assert fields(text) == fields(ENGLISH.get(code.split("@")[0], code)), code


def test_one_error_is_worded_for_each_reader(cli, tmp_path):
    (tmp_path / "counts.csv").touch()
    photo = Path(__file__).parent / "stored" / "tray.jpg"
    with pytest.raises(InputError, match=r"another `out`, or pass `overwrite=True`") as caught:
        count(photo, out=tmp_path)
    assert caught.value.code == "earlier_result"
    assert "another --out, or pass --overwrite" in cli("count", photo, "--out", tmp_path).err
    assert worded(caught.value, "en", "window").endswith("Choose another folder")
    assert worded(caught.value, "zh", "window") == f"{tmp_path / 'counts.csv'}: 此处已有先前的结果。请另选文件夹"
    assert str(pickle.loads(pickle.dumps(caught.value))) == str(caught.value)


def test_users_names_are_neither_translated_nor_filled_in():
    text = Message("photos_without_seeds", photos=["pass", "{0}", *"abcdef"]).text("zh")
    assert text.endswith("pass、{0}、a、b、c、d 及另外 2 个")
