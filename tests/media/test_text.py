import numpy as np
import pytest

from cottoneye.media.text import draw_label, drawable_names, font_families, label_patch

BLUE = (20, 60, 200)


@pytest.mark.parametrize("names", [("σπασ", "μένο"), ("ҳқғ", "ҷӣӯ"), ("بذرة", "تالف"), ("完好", "损伤")])
def test_names_of_one_length_look_different(names):
    if drawable_names(names) != list(names):
        pytest.skip("this computer has no font for the script")
    first, second, unknown = (label_patch(text, BLUE, 24) for text in (*names, "?" * len(names[0])))
    assert not np.array_equal(first, second)
    assert not np.array_equal(first, unknown)


def test_a_name_that_no_font_has_is_shown_by_number(caplog):
    assert drawable_names(["abîmée", "\u0378"]) == ["abîmée", "class 1"]
    assert "No font" in caplog.text
    assert font_families(["abîmée", "\u0378"]) == ["DejaVu Sans"]


@pytest.mark.parametrize("corner", [(-50, -50), (500, 500)])
def test_a_label_stays_inside_the_image(corner):
    image = np.zeros((40, 200, 3), np.uint8)
    draw_label(image, "seed", corner, BLUE)
    assert image.sum() == label_patch("seed", BLUE, 16).sum()


def test_a_file_name_that_is_not_utf8_is_drawn():
    assert np.array_equal(label_patch("\udcc3\udcde.jpg", BLUE, 16), label_patch("??.jpg", BLUE, 16))
