"""Find Matches: what it returns, and the selection or path that it makes."""

import struct

import cv2
import numpy as np
import pytest

from driver import V3, Gimp, refused
from pictures import buttons_on_panels, disc, photograph, shared_answer, shared_pixels, stored
from xcf import Layer

PLACES = [(10, 8), (120, 20), (60, 100)]


@pytest.fixture(scope="module")
def planted():
    """A scene with three copies of a pattern of 40 × 30."""
    scene, pattern = photograph("coffee.png")[:150, :200].copy(), photograph("chelsea.png")[100:130, 150:190]
    for x, y in PLACES:
        scene[y : y + 30, x : x + 40] = pattern
    return scene, pattern


def strokes(gimp, image):
    (path,) = gimp.call("gimp-image-get-paths", image) if V3 else gimp.call("gimp-image-get-vectors", image)[1]
    prefix = "gimp-path" if V3 else "gimp-vectors"
    numbers = gimp.call(f"{prefix}-get-strokes", path)
    found = [gimp.call(f"{prefix}-stroke-get-points", path, stroke) for stroke in (numbers if V3 else numbers[1])]
    assert all(stroke[-1] for stroke in found)
    return [np.reshape(stroke[-2], (-1, 6))[:, 2:4] for stroke in found]


@pytest.mark.parametrize("sample_type", ["uint8", "uint16", "float32"])
def test_a_selected_shape_becomes_a_selection_of_all_its_copies(gimp, planted, sample_type):
    image, scene = gimp.open(Layer(stored(planted[0] / 255, sample_type), (5, 3)), canvas=(220, 160))
    gimp.call("gimp-image-select-ellipse", image, 2, 125, 23, 40, 30)
    shape = gimp.selection(image)[23:53, 125:165]
    gimp.choose(image, scene)
    assert gimp.find(image, scene, threshold=1).tolist() == [[x + 5, y + 3, 0, 1, 1] for x, y in PLACES]
    assert gimp.chosen(image) == [scene]
    expected = np.zeros((160, 220), sample_type)
    for x, y in PLACES:
        expected[y + 3 : y + 33, x + 5 : x + 45] = shape
    assert np.allclose(gimp.selection(image), expected, atol=1e-5)
    assert gimp.call("gimp-image-get-channels", image) in ([], [0, []])


def test_a_path_has_one_closed_outline_for_each_match(gimp, planted):
    image, scene, pattern = gimp.open(*planted)
    gimp.find(image, scene, pattern, output="path", max_matches=2)
    corners = np.array([(0, 0), (40, 0), (40, 30), (0, 30)])
    assert np.array_equal(strokes(gimp, image), [corners + place for place in PLACES[:2]])
    assert not gimp.call("gimp-selection-bounds", image)[0]


def test_a_turned_and_resized_copy_is_selected_in_its_own_shape(gimp):
    thing = photograph("chelsea.png")[80:160, 130:230]
    matrix = cv2.getRotationMatrix2D((49.5, 39.5), -110, 1.2) + [(0, 0, 90), (0, 0, 60)]
    cover = cv2.warpAffine(np.ones((80, 100)), matrix, (300, 200))
    copy = cv2.warpAffine(thing, matrix, (300, 200), flags=cv2.INTER_CUBIC, borderMode=cv2.BORDER_REPLICATE)
    image, scene, pattern = gimp.open(
        np.where(cover[..., None] > 0.5, copy, photograph("coffee.png")[:200, :300]), thing
    )
    (row,) = gimp.find(image, scene, pattern, max_angle=180, max_scale=1.5)
    assert np.all(np.abs(row - (90, 60, 110, 1.2, 1)) < (0.2, 0.2, 0.2, 0.005, 0.02))
    assert np.mean((gimp.selection(image) > 127) != (cover > 0.5)) < 0.005


def test_a_sprite_on_a_layer_as_large_as_the_canvas(gimp, planted):
    sheet = np.zeros((150, 200, 4), np.uint8)
    sheet[100:130, 150:190] = np.dstack([planted[1], np.full((30, 40), 255)])
    image, scene, pattern = gimp.open(planted[0], sheet)
    assert gimp.find(image, scene, pattern, max_angle=20).tolist() == [[x - 150, y - 100, 0, 1, 1] for x, y in PLACES]
    assert gimp.call("gimp-selection-bounds", image) == [1, 10, 8, 160, 130]


def test_a_selection_limits_the_search_for_a_layer(gimp, planted):
    image, scene, pattern = gimp.open(*planted)
    gimp.call("gimp-image-select-rectangle", image, 2, 0, 70, 200, 80)
    assert gimp.find(image, scene, pattern, output="none")[:, :2].tolist() == [[60, 100]]
    assert gimp.call("gimp-selection-bounds", image) == [1, 0, 70, 200, 150]


def test_copies_cut_by_the_edge(gimp, planted):
    alpha = np.uint8(255 * disc(30, 40))
    image, scene, pattern = gimp.open(planted[0][:, 25:], np.dstack([planted[1], alpha]))
    assert len(gimp.find(image, scene, pattern, output="none")) == 2
    assert gimp.find(image, scene, pattern, min_overlap=0.5, threshold=1)[0].tolist() == [-15, 8, 0, 1, 1]


def test_no_match_changes_nothing_and_tells_the_best_score(gimp, planted):
    image, scene, pattern = gimp.open(planted[0], photograph("astronaut.png")[60:100, 180:230])
    best = gimp.find(image, scene, pattern, threshold=-1, output="none")[0, 4]
    gimp.call("gimp-image-clean-all", image)
    assert gimp.find(image, scene, pattern).size == 0
    assert not gimp.call("gimp-image-is-dirty", image)
    assert f"The best score was {np.floor(best * 1000) / 1000}," in gimp.messages()


def test_calls_that_make_no_sense(gimp, planted):
    image, scene, flat = gimp.open(planted[0], np.full((10, 10, 3), 90, np.uint8))
    with refused(gimp, image, 'one flat color.*Use the measure "difference"'):
        gimp.find(image, scene, flat)
    for options in ({"max_matches": 0}, {"max_angle": 181}, {"max_scale": 0.5}, {"threshold": 80}):
        with refused(gimp, image, "out of range", bad_call=True):
            gimp.find(image, scene, flat, **options)
    with refused(gimp, image, '"raw" is not a choice.*"normalized", "difference"', bad_call=True):
        gimp.find(image, scene, flat, measure="raw")


def test_coins(gimp):
    answer = shared_answer("coins-template")
    image, scene = gimp.open(shared_pixels("coins-template/coins.png"))
    gimp.call("gimp-image-select-rectangle", image, 2, 75, 170, 55, 50)
    assert gimp.find(image, scene)[0, [0, 1, 4]].tolist() == answer["A"]
    gimp.call("gimp-image-select-rectangle", image, 2, 80, 37, 41, 38)
    assert gimp.find(image, scene, threshold=0.5)[:, [0, 1, 4]] == pytest.approx(
        np.array(answer["B_x_y_score"]), abs=1e-3
    )


def test_buttons(gimp):
    answer = shared_answer("buttons-alpha")

    def places(scene, pattern, **options):
        opened = gimp.open(*(shared_pixels(f"buttons-alpha/{name}.png") for name in (scene, pattern)))
        return sorted(gimp.find(*opened, **options)[:, :2].tolist())

    assert places("buttons", "button", threshold=0.99) == sorted(answer["plain_6_exact"])
    assert places("buttons", "button", threshold=0.9) == sorted(answer["alpha_9"])
    assert places("buttons-on-blue-background", "button-transparent", threshold=0.95) == sorted(answer["alpha_9"])


def test_edges_find_a_faint_mark_and_are_advised(gimp):
    scene, mark = np.float32(photograph("coffee.png")), np.zeros((34, 120), np.uint8)
    cv2.putText(mark, "DRAFT", (2, 28), cv2.FONT_HERSHEY_SIMPLEX, 1.15, 90, 4, cv2.LINE_AA)
    places = [(x, y) for x in (20, 230, 440) for y in (30, 130, 330)]
    for x, y in places:
        scene[y : y + 34, x : x + 120] += mark[..., None] / 255 * (255 - scene[y : y + 34, x : x + 120])
    image, layer, pattern = gimp.open(np.uint8(scene), np.dstack([np.full((34, 120, 3), 255, np.uint8), mark]))
    assert not len(gimp.find(image, layer, pattern, threshold=0.95))
    assert '"edges" finds 9 matches' in gimp.messages()
    rows = gimp.find(image, layer, pattern, measure="edges", threshold=0.5, output="none")
    assert sorted(map(tuple, rows[:, :2])) == places
    best = gimp.map(image, layer, pattern, measure="edges", channels="color")
    assert best.match == pytest.approx(rows[0, [0, 1, 4]], abs=0.3)
    with refused(gimp, image, "cannot be computed", bad_call=True):
        gimp.map(image, layer, pattern, measure="edges", method="direct")


def test_edges_find_the_reported_watermarks(gimp):
    pictures = (shared_pixels(f"reported/watermark-{n}.png") for n in (0, 1))
    image, layer, pattern = gimp.open(*pictures)
    for limits in ({}, {"channels": "luminance"}, {"max_angle": 180, "max_scale": 1.3}):
        rows = gimp.find(image, layer, pattern, measure="edges", threshold=0.5, output="none", **limits)
        assert sorted(map(tuple, rows[:, :2].round())) == [(x, y) for x in (20, 170, 320) for y in (30, 140, 250)]


@pytest.mark.skipif(not V3, reason="on GIMP 2.10 only the dialog has these")
def test_a_loose_selection_and_all_visible_layers(gimp):
    ground, buttons = buttons_on_panels()
    image, lower, upper, hidden, pattern = gimp.open(
        ground, buttons, Layer(0 * ground, visible=False), buttons[20:48, 20:80, :3].copy()
    )
    # The pattern's own layer is no match.
    for scene in (lower, pattern, hidden):
        rows = gimp.find(image, scene, pattern, sample_merged=True, output="none")
        assert sorted(map(tuple, rows[:, :2])) == [(x, y) for x in range(20, 500, 100) for y in (20, 100)]
    gimp.call("gimp-item-set-visible", pattern, 0)
    gimp.call("gimp-image-select-rectangle", image, 2, 205, 7, 90, 56)
    images = gimp.images()
    assert len(gimp.find(image, upper, sample_merged=True, output="none")) < 10
    assert len(gimp.find(image, upper, sample_merged=True, isolate=True, output="none")) == 10
    assert gimp.images() == images


def test_script_fu_takes_9999_matches_and_is_warned_of_more(tmp_path):
    dots = np.zeros((200, 200), np.uint8)
    dots[::2, ::2] = 255
    with Gimp(tmp_path) as gimp:
        image, scene, pattern = gimp.open(dots, dots[:2, :2].copy())

        def count(most):
            call = gimp.filter_call("find", image, scene, {"pattern": pattern, "threshold": 1, "max_matches": most})
            return gimp.evaluate(f"(vector-length ({'car' if V3 else 'cadr'} {call}))") // 5

        assert count(9999) == 9999 and "Script-Fu" not in gimp.messages()
        with pytest.raises(struct.error):
            count(10000)
        assert "There are 10000 matches, and Script-Fu crashes on more than 9999" in gimp.messages()
