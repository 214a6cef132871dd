import csv

import cv2
import numpy as np
import pytest

from cottoneye import Detections, InputError, count, read_image
from cottoneye.counting.numbering import draw_numbers, reading_order
from cottoneye.media.images import write_image
from cottoneye.simulate.cotton import draw_cotton_tray


@pytest.fixture
def photos(tmp_path):
    for name, seeds in (("a.jpg", 12), ("a.png", 5), ("empty.jpg", 0)):
        write_image(tmp_path / "photos" / name, draw_cotton_tray((seeds, 0, 0), size_px=(480, 360))[0])
    return tmp_path / "photos"


@pytest.fixture
def scan(tmp_path):
    """Twelve seeds of 120 × 60 px at every angle, and one that the edge cuts."""
    image = np.full((600, 900, 3), 235, np.uint8)
    centres = [(100 + 180 * column, 110 + 180 * row) for row in range(3) for column in range(4)]
    for index, centre in enumerate([*centres, (875, 470)]):
        cv2.ellipse(image, (centre, (119, 59), 15 * index), (110, 70, 40), -1, cv2.LINE_AA)
    write_image(tmp_path / "scan.png", image)
    return tmp_path / "scan.png"


def table(path):
    with path.open(encoding="utf-8-sig", newline="") as file:
        return list(csv.DictReader(file))


def test_each_photo_gets_a_count_rows_and_a_picture_of_its_own(cli, photos, tmp_path):
    outcome = cli("count", photos, "--out", "out", "--json")
    assert outcome.code == 0
    assert [photo["count"] for photo in outcome.json["photos"]] == [12, 5, 0]
    assert [row["count"] for row in table(tmp_path / "out" / "counts.csv")] == ["12", "5", "0"]
    assert [int(row["number"]) for row in table(tmp_path / "out" / "seeds.csv")] == [*range(1, 13), *range(1, 6)]
    assert len({read_image(photo["overlay"]).tobytes() for photo in outcome.json["photos"]}) == 3


def test_pieces_and_a_coin_are_listed_and_drawn_but_not_counted(cli, untidy_tray, tmp_path):
    write_image(tmp_path / "tray.png", untidy_tray(20, pieces=5, coin=True))
    (photo,) = cli("count", "tray.png", "--out", "out", "--json").json["photos"]
    assert [len(photo[kind]) for kind in ("seeds", "pieces", "other", "unsplit")] == [20, 5, 1, 0]
    assert (photo["count"], photo["lower_bound"]) == (20, False)
    assert [row["kind"] for row in table(tmp_path / "out" / "matter.csv")] == ["piece"] * 5 + ["other"]
    assert max(piece["area_px2"] for piece in photo["pieces"]) < min(seed["area_px2"] for seed in photo["seeds"])
    assert photo["other"][0]["roundness"] > 0.97
    saturated = np.ptp(read_image(photo["overlay"])[:-40], axis=2) > 120
    hues = cv2.cvtColor(read_image(photo["overlay"])[:-40], cv2.COLOR_RGB2HSV)[..., 0][saturated]
    assert (np.histogram(hues, [0, 60, 125, 180])[0] > 50).all()  # Amber, blue and pink.


def test_a_heap_makes_the_count_a_lower_bound(cli, heap, tmp_path):
    write_image(tmp_path / "heap.png", heap)
    outcome = cli("count", "heap.png", "--json").json
    assert outcome["lower_bound"]
    assert outcome["photos"][0]["unsplit"]
    assert f"at least {outcome['total']}" in " ".join(cli("count", "heap.png").out.split())


def test_a_region_leaves_out_the_rest_and_keeps_the_photos_pixels(cli, scan):
    (photo,) = cli("count", scan, "--region", 0.42, 0, 0.82, 0.66, "--json").json["photos"]
    centres = [np.mean(seed["outline"], 0) for seed in photo["seeds"]]
    assert np.array(centres) == pytest.approx(np.array([(460, 110), (640, 110), (460, 290), (640, 290)]), abs=4)
    outcome = cli("count", scan, "--region", 100, 50, 800, 600)
    assert outcome.code == 2
    assert "shares of the photo" in outcome.err


def test_the_table_ends_with_the_total(cli, photos):
    assert cli("count", photos).out.splitlines()[-2].split() == ["All", "17"]


@pytest.mark.parametrize(
    ("options", "unit", "per_pixel"),
    [((), "px", 1), (("--dpi", 254), "mm", 0.1), (("--mm-per-pixel", 0.05), "mm", 0.05)],
)
def test_sizes_are_along_each_seeds_axes_and_in_the_unit_given(cli, scan, options, unit, per_pixel):
    (photo,) = cli("count", scan, *options, "--json").json["photos"]
    *whole, cut = photo["seeds"]
    assert [seed[f"length_{unit}"] for seed in whole] == pytest.approx([120 * per_pixel] * 12, rel=0.02)
    assert [seed[f"width_{unit}"] for seed in whole] == pytest.approx([60 * per_pixel] * 12, rel=0.03)
    assert [seed[f"area_{unit}2"] for seed in whole] == pytest.approx([1800 * np.pi * per_pixel**2] * 12, rel=0.05)
    assert {seed["colour"] for seed in whole} == {"#6e4628"}
    assert cut["at_edge"]
    assert not any(seed["at_edge"] for seed in whole)
    assert photo[f"median_length_{unit}"] == pytest.approx(120 * per_pixel, rel=0.01)


@pytest.mark.parametrize(
    "options", [{"dpi": 0}, {"dpi": np.nan}, {"mm_per_pixel": -1}, {"dpi": 300, "mm_per_pixel": 1}]
)
def test_a_scale_that_cannot_be_is_refused(scan, tmp_path, options):
    with pytest.raises(InputError, match=r"`dpi`|`mm_per_pixel`"):
        count(scan, out=tmp_path / "out", **options)


def test_a_bad_photo_is_named_and_the_others_are_kept(cli, photos):
    (photos / "broken.jpg").write_bytes(b"no photo")
    outcome = cli("count", photos, "--json")
    assert outcome.code == 1
    assert "broken.jpg" in outcome.err
    assert (outcome.json["total"], len(outcome.json["errors"])) == (17, 1)


def test_earlier_results_and_the_photos_themselves_are_safe(cli, scan):
    assert cli("count", scan, "--out", "out").code == 0
    assert "--overwrite" in cli("count", scan, "--out", "out").err
    assert cli("count", "out/numbered", "--out", "out", "--overwrite").code == 1
    assert cli("count", scan, "--out", "out", "--overwrite").code == 0


def test_crooked_rows_are_numbered_as_one_reads():
    corners = np.array([(0, 3), (30, -2), (60, 5), (0, 34), (30, 29), (60, 31)])
    found = Detections(np.hstack([corners, corners + 20]), class_id=range(6))
    shuffled = found[[4, 2, 0, 5, 3, 1]]
    assert shuffled.class_id[reading_order(shuffled)].tolist() == list(range(6))


def test_numbers_are_drawn_on_a_copy():
    image = np.zeros((1200, 1600, 3), np.uint8)
    assert draw_numbers(image, Detections([(10, 10, 60, 60)]))[:100, :100].any()
    assert not image.any()


def test_arrays_are_counted_and_drawn_with_nothing_written(untidy_tray, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    images = untidy_tray(12), untidy_tray(7)
    write_image(photo := tmp_path / "tray.png", images[0])
    result = count([images[1], photo, images[0]], write=False)
    assert [(one.path.name, one.count) for one in result.photos] == [("image-1", 7), ("tray.png", 12), ("image-2", 12)]
    assert (result.photos[1].draw() == result.photos[2].draw()).all()
    assert (result.photos[2].seeds.draw(images[0]) != images[0]).any()
    assert (list(tmp_path.iterdir()), result.to_json()["folder"]) == ([photo], None)
    assert count(images[1], out=tmp_path / "out").photos[0].overlay.is_file()


@pytest.fixture
def two_trays(tmp_path):
    for number, seeds in enumerate((10, 20)):
        image, _ = draw_cotton_tray((seeds, 0, 0), seed=number, size_px=(640, 480), length_px=50, clumping=0)
        write_image(tmp_path / "trays" / f"{number}.png", image)
    return tmp_path / "trays"


def test_the_thousand_seed_weight_and_its_variation(cli, two_trays, tmp_path):
    each = cli("count", two_trays, "--weight-g", 0.9, "--weight-g", 2.2, "--json").json["thousand_seed_weight"]
    assert each == {"grams": 103.3, "seeds": 30, "replicates": 2, "variation_percent": 14.14, "upper_bound": False}
    assert "千粒重：100 g" in cli("count", two_trays, "--weight-g", 3, "--language", "zh").out
    assert "3 weights for 2 photos" in cli("count", two_trays, *["--weight-g", 1] * 3).err
    (two_trays / "bad.jpg").write_text("no photo")
    assert "no thousand-seed weight" in cli("count", two_trays, "--weight-g", 3).out


def test_a_click_corrects_the_count_and_a_second_one_undoes_it(two_trays, tmp_path):
    result = count(two_trays / "0.png", write=False)
    (photo,) = result.photos
    for point, seeds in ((photo.seeds.edges[3].mean(0), 9), ((2, 2), 11)):
        once = photo.toggled(*point)
        assert once.count == seeds
        assert np.array_equal(once.toggled(*point).objects.xyxy, photo.objects.xyxy)
    result.photos[0] = photo.toggled(2, 2)
    assert result.photos[0].median_sides == photo.median_sides
    assert [seed["length_px"] for seed in result.to_json()["photos"][0]["seeds"]].count(None) == 1
    assert len((result.save(tmp_path / "out") / "seeds.csv").read_text("utf-8").splitlines()) == 12
