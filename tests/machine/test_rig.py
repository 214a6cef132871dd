import cv2
import numpy as np
import pytest

from cottoneye import InputError
from cottoneye.machine.rig import EXAMPLES, load_rig
from cottoneye.media.images import write_image

TOPPER = (EXAMPLES / "topper.toml").read_text(encoding="utf-8")


@pytest.mark.parametrize("kind", ["topper", "belt"])
def test_new_writes_an_example_that_loads_and_overwrites_nothing(cli, kind):
    assert cli("rig", "new", kind).code == 0
    assert load_rig("rig.toml").camera.frame_px == [1280, 720]
    assert cli("rig", "new", kind).code == 1


def test_a_file_from_notepad_reads_the_same(tmp_path, topper):
    (tmp_path / "rig.toml").write_text(TOPPER, encoding="utf-8-sig", newline="\r\n")
    assert load_rig(tmp_path / "rig.toml") == topper


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("version = 1", "version = 2", "newer than this cottoneye"),
        ("latency_s = 0.12", "latency_s = 120", "from 0 to 2, not 120"),
        ("latency_s = 0.12", "latency_s = 0,12", "not valid TOML"),
        ("latency_s = 0.12", "latency_ms = 120", "Did you mean latency_s"),
        ("latency_s = 0.12", "latency_s =\xa00.12", "no-break space"),
        ("[speed]", "[sped]", "Did you mean speed"),
        ("focal_px = 900", "focal_px = nan", "not nan"),
        ("focal_px = 900", 'focal_px = "900"', "must be a number"),
        ("recovery_s = 0.04", "recovery_s = true", "must be a number"),
        ('objects_move = "left"', 'objects_move = ["left"]', '"up" or "down"'),
        ("reach_mm = [550, 950]", "reach_mm = [950, 550]", "a low and a high"),
        ("height_mm = 1300", "height_mm = 900", "above the targets"),
        ("tolerance_percent = 1.5", "tolerance_percent = 10", "unsure by 35 mm"),
        ("height_tolerance_mm = 20", "height_mm = 700", "give either"),
    ],
)
def test_a_mistake_is_named_with_its_line(tmp_path, old, new, message):
    (tmp_path / "rig.toml").write_text(TOPPER.replace(old, new), encoding="utf-8")
    with pytest.raises(InputError, match=message) as caught:
        load_rig(tmp_path / "rig.toml")
    assert caught.value.line == TOPPER[: TOPPER.index(old)].count("\n") + 1


def test_no_measurement_has_a_default(tmp_path):
    (tmp_path / "rig.toml").write_text(TOPPER.replace("latency_s = 0.04", ""), encoding="utf-8")
    with pytest.raises(InputError, match=r"\[camera\] needs latency_s"):
        load_rig(tmp_path / "rig.toml")


def test_a_class_that_the_model_lacks_is_refused(topper):
    with pytest.raises(InputError, match="acts on 'multiple'"):
        topper.class_ids(["single", "other"])


@pytest.mark.parametrize("angle", [0, 25, 90])
def test_focal_length_from_a_sheet_of_paper(cli, tmp_path, angle):
    photo = np.full((720, 1280, 3), 50, np.uint8)
    corners = cv2.boxPoints(((600, 350), (297 * 900 / 600, 210 * 900 / 600), angle))
    cv2.fillConvexPoly(photo, np.round(corners).astype(np.int32), (230, 230, 225))
    write_image(tmp_path / "sheet.jpg", photo)
    result = cli("rig", "focal", "sheet.jpg", "--length-mm", 297, "--distance-mm", 600, "--json").json
    assert (result["focal_px"], result["frame_px"]) == (pytest.approx(900, rel=0.004), [1280, 720])


def test_focal_length_needs_a_sheet_or_two_ends(cli, tmp_path):
    write_image(tmp_path / "ruler.png", np.full((720, 1280, 3), 200, np.uint8))
    command = ["rig", "focal", "ruler.png", "--length-mm", 250, "--distance-mm", 450]
    assert "give --ends" in cli(*command).err
    assert "focal_px = 900\n" in cli(*command, "--ends", 100, 100, 400, 500).out
