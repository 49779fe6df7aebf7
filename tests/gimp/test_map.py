"""What plug-in-correlate-map computes, and the layer it leaves."""

import cv2
import numpy as np
import pytest
from numpy.testing import assert_allclose

from driver import V3
from pictures import disc, full_map, luminance, photograph, scored, shared_image, stored, values
from xcf import Layer

FOUND = (90, 70, 1)


@pytest.mark.parametrize("name", ["camera.png", "coins.png", "astronaut.png", "coffee.png"])
def test_photographs_agree_with_opencv(gimp, name):
    scene = photograph(name)
    pattern = scene[120:184, 200:281].copy()
    image, scene_layer, pattern_layer = gimp.open(scene, pattern)
    a, b = values(scene).astype("f"), values(pattern).astype("f")

    def ours(measure):
        result = gimp.map(
            image, scene_layer, pattern_layer, measure=measure, extent="valid", channels="color", output="values"
        )
        assert measure == "raw" or result.match == (200, 120, 1)
        return gimp.pixels(result.layer)

    assert_allclose(ours("normalized"), cv2.matchTemplate(a, b, cv2.TM_CCOEFF_NORMED), atol=1e-3)
    raw = cv2.matchTemplate(a, b, cv2.TM_CCORR)
    assert_allclose(ours("raw"), raw, atol=1e-5 * raw.max())
    assert_allclose((1 - ours("difference")) ** 2, cv2.matchTemplate(a, b, cv2.TM_SQDIFF) / b.size, atol=1e-5)


@pytest.mark.parametrize("method", ["auto", "direct"])
@pytest.mark.parametrize(
    ("extent", "rows", "columns", "offsets"),
    [
        ("same", slice(14, 164), slice(19, 219), (7, -3)),
        ("valid", slice(29, 150), slice(39, 200), (27, 12)),
        ("full", slice(None), slice(None), (-12, -17)),
        ("corner", slice(29, 179), slice(39, 239), (7, -3)),
    ],
)
def test_extents_have_their_size_and_place(gimp, cat, extent, rows, columns, offsets, method):
    image, scene, pattern = gimp.open(Layer(cat[0], (7, -3)), Layer(cat[1], (500, 500)))
    result = gimp.map(image, scene, pattern, extent=extent, output="values", method=method)
    assert result.match == (97, 67, 1)
    assert gimp.offsets(result.layer) == offsets
    truth = scored(full_map(luminance(cat[0]), luminance(cat[1])))[rows, columns]
    assert_allclose(gimp.pixels(result.layer), truth, atol=1e-6 if method == "direct" else 1e-4)


@pytest.mark.parametrize("measure", ["normalized", "raw", "difference"])
def test_alpha_and_enabled_masks_are_weights(gimp, cat, measure):
    random = np.random.default_rng(1)
    scene_alpha, scene_mask = random.integers(0, 256, (2, 150, 200), np.uint8)
    pattern_alpha = stored(disc(30, 40, feather=6), np.uint8)
    image, scene, pattern = gimp.open(
        Layer(np.dstack([cat[0], scene_alpha]), mask=scene_mask),
        Layer(np.dstack([cat[1], pattern_alpha]), mask=np.zeros((30, 40), np.uint8), mask_enabled=False),
    )
    result = gimp.map(image, scene, pattern, measure=measure, extent="full", output="values", min_overlap=0.3)
    weights = values(scene_alpha) * values(scene_mask), values(pattern_alpha)
    truth = scored(full_map(luminance(cat[0]), luminance(cat[1]), measure, *weights), 1e-9 if measure == "raw" else 0.3)
    assert_allclose(gimp.pixels(result.layer), truth, atol=1e-3)


def test_phase_finds_the_shift_between_two_crops(gimp):
    picture = photograph("camera.png")
    image, scene, pattern = gimp.open(picture[100:300, 100:300], picture[137:337, 45:245])
    x, y, score = gimp.map(image, scene, pattern, measure="phase").match
    assert (x, y) == (-55, 37)
    assert score > 0.99


def test_a_shift_below_a_pixel_is_refined(gimp):
    picture = photograph("camera.png").astype("f")
    shrunk = [
        cv2.resize(picture[y : y + 480, x : x + 480], (120, 120), interpolation=cv2.INTER_AREA)
        for x, y in ((0, 0), (1, 3))
    ]
    image, scene, pattern = gimp.open(shrunk[0] / 255, shrunk[1][30:80, 40:90] / 255)
    assert gimp.map(image, scene, pattern).match[:2] == pytest.approx((40.25, 30.75), abs=0.1)


def test_the_map_goes_right_above_the_scene_with_a_name(gimp, cat):
    name = 'a "cat" (100%s) \\ <b>猫</b>'
    image, scene, pattern = gimp.open(Layer(cat[0], name=name), Layer(cat[1], name="eye"))
    result = gimp.map(image, scene, pattern)
    assert gimp.layers(image) == [pattern, result.layer, scene]
    assert gimp.call("gimp-item-get-name", result.layer) == f"Correlation of eye in {name}"
    assert gimp.images() == [image]


@pytest.mark.parametrize("sample_type", ["u1", "u2", "u4", "f2", "f4", "f8"])
def test_gray_stretches_the_scores_and_hides_the_unscored(gimp, cat, sample_type):
    image, scene, pattern = gimp.open(*(stored(values(pixels), sample_type) for pixels in cat))
    shown = values(gimp.pixels(gimp.map(image, scene, pattern, output="gray", extent="full").layer))
    scores, overlap = full_map(luminance(cat[0]), luminance(cat[1]))
    visible = overlap >= 0.5
    assert np.array_equal(shown[..., 3], visible)
    stretched = (scores[visible] - scores[visible].min()) / np.ptp(scores[visible])
    for channel in range(3):
        assert_allclose(shown[..., channel][visible], stretched, atol=3e-3)


@pytest.mark.parametrize("linear", [False, True])
def test_heat_rises_evenly_in_lightness(gimp, cat, linear):
    image, scene, pattern = gimp.open(*(stored(values(pixels), "u2") for pixels in cat), linear=linear)
    heat, gray = (
        values(gimp.pixels(gimp.map(image, scene, pattern, output=output, extent="valid").layer))
        for output in ("heat", "gray")
    )
    lightness = cv2.cvtColor(heat[..., :3].astype("f"), cv2.COLOR_LRGB2Lab if linear else cv2.COLOR_RGB2Lab)[..., 0]
    assert np.abs(lightness - 96 * gray[..., 0]).max() < 5
    assert np.ptp(heat[..., :3], axis=2).max() > 0.4


def test_heat_is_grey_in_a_grey_image(gimp, cat):
    image, scene, pattern = gimp.open(*(pixels[..., 1] for pixels in cat))
    heat, gray = (gimp.pixels(gimp.map(image, scene, pattern, output=output).layer) for output in ("heat", "gray"))
    assert heat.shape == (150, 200, 2)
    assert np.array_equal(heat, gray)


@pytest.mark.parametrize(
    ("sample_type", "in_place"), [("u1", False), ("u4", False), ("f2", False), ("f4", True), ("f8", True)]
)
@pytest.mark.parametrize("linear", [False, True])
def test_values_are_stored_unchanged_where_they_fit(gimp, cat, sample_type, in_place, linear):
    layers = [stored(values(pixels), sample_type) for pixels in cat]
    image, scene, pattern = gimp.open(*layers, linear=linear)
    result = gimp.map(image, scene, pattern, measure="raw", extent="full", output="values")
    assert (gimp.call("gimp-item-get-image", result.layer) == image) == in_place
    assert len(gimp.layers(image)) == 2 + in_place
    truth = full_map(*map(luminance, layers), "raw")[0]
    assert_allclose(np.atleast_3d(gimp.pixels(result.layer))[..., -1], truth, atol=1e-5 * truth.max())


def test_the_scene_is_its_own_pattern_without_a_selection(gimp, cat):
    image, scene = gimp.open(Layer(cat[0], (5, 6)))
    assert gimp.map(image, scene).match == (5, 6, 1)


@pytest.mark.parametrize("sample_type", ["u1", "u2", "f2", "f4"])
def test_a_feathered_selection_is_the_pattern(gimp, cat, sample_type):
    pixels = stored(values(cat[0]), sample_type)
    image, scene, shape = gimp.open(
        Layer(pixels, (-10, 20)), Layer(stored(np.dstack([disc(31, 31, 8)] * 4), sample_type), (80, 70))
    )
    gimp.call("gimp-image-select-item", image, 2, shape)
    result = gimp.map(image, scene, extent="full", output="values")
    assert result.match == (80, 70, 1)
    weights = values(stored(disc(31, 31, 8), sample_type))
    truth = scored(full_map(luminance(pixels), luminance(pixels[50:81, 90:121]), pattern_weights=weights))
    assert_allclose(np.atleast_3d(gimp.pixels(result.layer))[..., 0], truth, atol=1e-3)


def test_a_selection_limits_the_placements_of_a_given_pattern(gimp, cat):
    image, scene, pattern = gimp.open(*cat)
    gimp.call("gimp-image-select-rectangle", image, 2, 10, 20, 50, 40)
    result = gimp.map(image, scene, pattern, output="values")
    truth = np.zeros((150, 200))
    truth[20:60, 10:60] = scored(full_map(luminance(cat[0]), luminance(cat[1])))[14:164, 19:219][20:60, 10:60]
    assert_allclose(gimp.pixels(result.layer), truth, atol=1e-4)
    assert result.score == pytest.approx(truth.max(), abs=1e-6)


@pytest.mark.skipif(not V3, reason="GIMP 2.10 passes one drawable")
def test_of_two_selected_layers_the_upper_is_the_pattern(gimp, cat):
    image, scene, pattern = gimp.open(*cat)
    assert gimp.map(image, (scene, pattern)).match == FOUND
    assert gimp.map(image, (pattern, scene)).match == FOUND
    assert gimp.map(image, (pattern, scene), scene, extent="full").match == (-90, -70, 1)


def test_choices_and_devices_take_any_case_and_spacing(gimp, cat):
    image, scene, pattern = gimp.open(*cat)
    names, details = gimp.devices()
    assert len(names) == len(details) > 0
    assert all("memory" in detail and "double precision" in detail for detail in details)
    result = gimp.map(image, scene, pattern, measure=" Difference ", extent="VALID", device=f" {names[0].swapcase()} ")
    assert (result.match, result.device) == (FOUND, names[0])


@pytest.mark.parametrize(("name", "offset"), [("X75Y75", (-75, 75)), ("X130Y130", (-130, 130))])
def test_padfields_masked_pairs(gimp, name, offset):
    pair = [
        cv2.imread(str(shared_image(f"padfield-masked/{side}{name}.png")), 0) for side in ("Original", "Transformed")
    ]
    image, scene, pattern = gimp.open(*(np.dstack([pixels, (pixels > 0) * np.uint8(255)]) for pixels in pair))
    assert gimp.map(image, scene, pattern, extent="full", min_overlap=0.1).match[:2] == pytest.approx(offset, abs=0.5)


def test_a_button_is_found_among_labelled_ones(gimp):
    image, scene = gimp.load(shared_image("buttons-alpha/buttons.png"))
    _, pattern = gimp.load(shared_image("buttons-alpha/button.png"))
    x, y, _ = gimp.map(image, scene, pattern, channels="color").match
    assert (round(x), round(y)) in [(28, 1), (163, 1), (177, 75), (177, 119), (177, 163), (298, 1)]
