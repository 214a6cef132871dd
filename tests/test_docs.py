"""The manual's examples work.

A page's ``console`` and ``python`` blocks run in order, on small drawn files that have the names which the pages use.
Its ``sh`` blocks need hardware or much time, so only their usage is checked.
"""

import re
import shlex
import shutil
from pathlib import Path

import cv2
import numpy as np
import pytest

from cottoneye.cli.main import program
from cottoneye.media.images import write_image
from cottoneye.media.recording import VideoWriter
from cottoneye.models import COTTON_MODEL, ROW_MODEL
from cottoneye.simulate.cotton import draw_cotton_tray
from cottoneye.training.recipe import Recipe

ROOT = Path(__file__).parent.parent
PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]


def blocks(page, *languages):
    found = re.findall(r"^```(\w*)\n(.*?)^```", page.read_text("utf-8"), re.MULTILINE | re.DOTALL)
    return [(language, text) for language, text in found if language in languages]


def commands(text):
    lines = (shlex.split(line, comments=True) for line in text.splitlines())
    return [words[words.index("cottoneye") + 1 :] for words in lines if "cottoneye" in words[:-1]]


@pytest.fixture(scope="module")
def examples(drawn_set, tmp_path_factory):
    folder = tmp_path_factory.mktemp("examples")
    shutil.copytree(drawn_set.root, folder / "my-set")
    shutil.copy(COTTON_MODEL, folder / "seeds.onnx")
    shutil.copy(ROW_MODEL, folder / "buds.onnx")
    trays = {"sorted/sound": (9, 0, 0), "sorted/cracked": (0, 9, 0), "sorted/broken": (0, 0, 9), "lot-17": (9, 2, 2)}
    for kind, (name, counts) in enumerate(trays.items()):
        for number in (1, 2):
            image, _ = draw_cotton_tray(counts, seed=10 * kind + number, size_px=(480, 360), length_px=64)
            write_image(folder / name / f"tray-{number}.jpg", image)
    write_image(
        folder / "sheet.jpg",
        cv2.rectangle(np.full((720, 1280, 3), 50, np.uint8), (400, 200), (850, 518), (240,) * 3, -1),
    )
    write_image(folder / "empty-tray.jpg", draw_cotton_tray((0, 0, 0), size_px=(480, 360))[0])
    with VideoWriter(folder / "row.mp4", 30) as video:
        for _ in range(3):
            video.write(np.full((720, 1280, 3), 90, np.uint8))
    return folder


@pytest.mark.parametrize(
    "page", [page for page in PAGES if blocks(page, "console", "python")], ids=lambda page: page.name
)
def test_examples_run(page, cli, examples, tmp_path, monkeypatch):
    shutil.copytree(examples, tmp_path, dirs_exist_ok=True)
    monkeypatch.setattr("cottoneye.jobs.teach.load_second_look", lambda _: None)
    changed, brief = Recipe.changed, {"minutes": None, "epochs": 1, "crop_px": 64, "batch": 12}
    monkeypatch.setattr(Recipe, "changed", lambda recipe, **settings: changed(recipe, **settings | brief))
    for language, text in blocks(page, "console", "python"):
        if language == "python":
            exec(compile(text, page, "exec"), {"__name__": __name__})
        for arguments in commands(text) if language == "console" else []:
            outcome = cli(*arguments)
            assert outcome.code == 0, (arguments, outcome.err)


@pytest.mark.parametrize(
    "arguments", [one for page in PAGES for _, text in blocks(page, "sh") for one in commands(text)], ids=" ".join
)
def test_other_commands_are_valid_usage(arguments):
    command, _, _ = program().parse_args(arguments, exit_on_error=False)
    assert command.__module__ == f"cottoneye.cli.{arguments[0]}"


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    for target, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", page.read_text("utf-8")):
        linked = page.parent / target if target else page
        assert linked.exists(), target
        if anchor:
            headings = re.findall(r"^#+ (.*)", linked.read_text("utf-8"), re.MULTILINE)
            assert anchor in [re.sub(r"[^\w -]", "", heading).lower().replace(" ", "-") for heading in headings]
