"""Every kind of drawable that people have gives the same best match."""

import struct

import numpy as np
import pytest
from numpy.testing import assert_allclose
from PIL import ImageCms

from driver import V3
from pictures import full_map, luminance, scored, stored, values
from xcf import Layer

FROM_SELECTION = 4
FOUND = (90, 70, 1)


def wide_gamut_profile():
    """sRGB's profile with other primaries: those of Adobe RGB, adapted to D50."""
    profile = bytearray(ImageCms.ImageCmsProfile(ImageCms.createProfile("sRGB")).tobytes())
    primaries = {
        b"rXYZ": (0.60974, 0.31111, 0.01947),
        b"gXYZ": (0.20528, 0.62567, 0.06087),
        b"bXYZ": (0.14919, 0.06322, 0.74457),
    }
    for tag, xyz in primaries.items():
        (place,) = struct.unpack_from(">I", profile, profile.index(tag, 128) + 4)
        struct.pack_into(">3i", profile, place + 8, *(round(value * 65536) for value in xyz))
    return bytes(profile)


@pytest.mark.parametrize("sample_type", ["u1", "u2", "u4", "f2", "f4", "f8"])
@pytest.mark.parametrize("linear", [False, True])
@pytest.mark.parametrize("components", [1, 2, 3, 4])
def test_stored_numbers_are_read_in_every_format(gimp, cat, sample_type, linear, components):
    def convert(pixels):
        colours = values(pixels)[..., : 3 if components > 2 else 1]
        return stored(colours if components % 2 else np.dstack([colours, np.ones(pixels.shape[:2])]), sample_type)

    pixels = [convert(layer) for layer in cat]
    image, scene, pattern = gimp.open(*pixels, linear=linear)
    assert gimp.map(image, scene, pattern).match == FOUND
    gimp.call("gimp-image-select-rectangle", image, 2, 110, 85, 1, 1)
    squares = values(pixels[1])[..., : 3 if components > 2 else 1] ** 2
    assert gimp.map(image, scene, pattern, measure="raw", channels="color").score == pytest.approx(
        squares.sum(), rel=1e-6
    )


def test_a_profile_does_not_change_the_stored_numbers(gimp, cat):
    image, scene, pattern = gimp.open(*cat, profile=wide_gamut_profile())
    result = gimp.map(image, scene, pattern, extent="full", output="values")
    assert_allclose(gimp.pixels(result.layer), scored(full_map(*map(luminance, cat))), atol=1e-4)


@pytest.mark.parametrize("alpha", [False, True])
def test_indexed_layers_count_as_their_colours(gimp, cat, alpha):
    pixels = [layer // 64 * 64 for layer in cat]
    image, scene, pattern = gimp.open(*pixels)
    if alpha:
        gimp.call("gimp-layer-add-alpha", pattern)
    gimp.call("gimp-image-convert-indexed", image, 0, 0, 255, False, False, "")
    result = gimp.map(image, scene, pattern, measure="difference", extent="full", output="values")
    assert result.match == FOUND
    assert_allclose(gimp.pixels(result.layer), scored(full_map(*map(luminance, pixels), "difference")), atol=2e-3)
    heat = gimp.map(image, scene, pattern).layer
    assert gimp.pixels(heat).shape == (150, 200, 4)
    assert gimp.layers(image) == [pattern, scene]


@pytest.mark.parametrize("change", ["linear float", "16 bits", "profile", "indexed", "grey scene", "grey pattern"])
def test_a_pattern_from_another_image_is_converted(gimp, cat, change):
    pixels = [layer // 32 * 32 for layer in cat]
    if change == "grey pattern":
        pixels = [np.dstack([pixels[0][..., 1]] * 3), pixels[1][..., 1]]
    (image, scene), (other, pattern) = gimp.open(pixels[0]), gimp.open(pixels[1])
    if change in ("linear float", "16 bits", "profile"):
        gimp.call("gimp-image-convert-precision", other, 600 if change == "linear float" else 250)
    if change == "profile":
        path = gimp.scratch(".icc")
        path.write_bytes(wide_gamut_profile())
        gimp.call("gimp-image-convert-color-profile-from-file", other, path if V3 else path.as_uri(), 1, False)
        assert np.abs(values(gimp.pixels(pattern)) - values(pixels[1])).max() > 0.02
    if change == "indexed":
        gimp.call("gimp-image-convert-indexed", other, 0, 0, 255, False, False, "")
    if change == "grey scene":
        gimp.call("gimp-image-convert-grayscale", image)
    result = gimp.map(image, scene, pattern, measure="difference", channels="color")
    assert result.match == pytest.approx(FOUND, abs=2e-3)
    assert sorted(gimp.images()) == [image, other]


def new_group(gimp, image, *members):
    group = gimp.call("gimp-group-layer-new", image, "group") if V3 else gimp.call("gimp-layer-group-new", image)
    gimp.call("gimp-image-insert-layer", image, group, 0, -1)
    for member in members:
        gimp.call("gimp-image-reorder-item", image, member, group, 0)
    return group


def test_a_group_gives_its_composite(gimp, cat):
    image, left, right, pattern = gimp.open(
        cat[0][:, :100], Layer(cat[0][:, 100:], (100, 0)), cat[1], canvas=(200, 150)
    )
    group = new_group(gimp, image, left, right)
    assert gimp.map(image, group, pattern).match == FOUND
    other, scene = gimp.open(Layer(cat[0], (3, 4)))
    assert gimp.map(other, scene, group).match == (3, 4, 1)


def test_the_map_of_a_layer_in_a_group_joins_that_group(gimp, cat):
    image, scene, pattern = gimp.open(*cat)
    group = new_group(gimp, image, scene)
    assert gimp.call("gimp-item-get-parent", gimp.map(image, scene, pattern).layer) == group


def test_text_is_found_as_line_art(gimp):
    image, scene = gimp.open(np.full((90, 260, 3), 255, np.uint8))
    font = gimp.call("gimp-context-get-font") if V3 else "Sans"
    letters = [gimp.call("gimp-text-layer-new", image, "Correlate", font, 30, 0) for _ in range(2)]
    for layer in letters:
        gimp.call("gimp-image-insert-layer", image, layer, 0, 0)
    gimp.call("gimp-layer-set-offsets", letters[0], 57, 23)
    scene = gimp.call("gimp-image-merge-down", image, letters[0], 1)
    x, y, score = gimp.map(image, scene, letters[1]).match
    assert (x, y) == pytest.approx((57, 23), abs=0.1)
    assert score > 0.97


def test_channels_and_masks_can_be_searched(gimp, cat):
    image, layer, pattern = gimp.open(
        Layer(cat[0], mask=cat[0][..., 1], mask_enabled=False), np.dstack([cat[1][..., 1]] * 3)
    )
    mask = gimp.call("gimp-layer-get-mask", layer)
    result = gimp.map(image, mask, pattern)
    assert result.match == FOUND
    assert gimp.layers(image) == [pattern, result.layer, layer]
    gimp.call("gimp-image-select-item", image, 2, mask)
    channel = gimp.call("gimp-selection-save", image)
    gimp.call("gimp-selection-none", image)
    assert gimp.map(image, channel, pattern).match == pytest.approx(FOUND, abs=0.1)
    other, scene = gimp.open(cat[0][..., 1])
    assert gimp.map(other, scene, channel).match == pytest.approx((0, 0, 1), abs=0.05)


def test_a_floating_selection_can_be_either_side(gimp, cat):
    image, scene = gimp.open(cat[0])
    gimp.call("gimp-image-select-rectangle", image, 2, 90, 70, 40, 30)
    gimp.call("gimp-edit-copy", (scene,) if V3 else scene)
    pasted = gimp.call("gimp-edit-paste", scene, False)
    floating = pasted[0] if V3 else pasted
    gimp.call("gimp-layer-set-offsets", floating, 5, 6)
    assert gimp.map(image, scene, floating).match == FOUND
    assert gimp.map(image, floating).match == (5, 6, 1)
    assert gimp.call("gimp-layer-is-floating-sel", floating)


@pytest.mark.skipif(not V3, reason="GIMP 2.10 has no non-destructive filters")
@pytest.mark.parametrize("grouped", [False, True])
def test_filters_count_as_the_user_sees_them(gimp, cat, grouped):
    image, scene, pattern = gimp.open(255 - cat[0], cat[1])
    if grouped:
        scene = new_group(gimp, image, scene)
    effect = gimp.call("gimp-drawable-filter-new", scene, "gegl:invert-gamma", "invert")
    gimp.call("gimp-drawable-append-filter", scene, effect)
    assert gimp.map(image, scene, pattern).match == FOUND
    assert gimp.call("gimp-drawable-get-filters", scene) == [effect]
    assert gimp.images() == [image]
    gimp.call("gimp-drawable-filter-set-visible", effect, False)
    assert gimp.map(image, scene, pattern).score < 0.9


@pytest.mark.parametrize(
    ("scene_shape", "pattern_shape"), [((1, 1), (1, 1)), ((1, 97), (1, 13)), ((89, 1), (7, 1)), ((11, 13), (31, 29))]
)
def test_odd_sizes(gimp, scene_shape, pattern_shape):
    random = np.random.default_rng(2)
    pixels = [random.integers(0, 256, shape, np.uint8) for shape in (scene_shape, pattern_shape)]
    image, scene, pattern = gimp.open(*pixels)
    result = gimp.map(image, scene, pattern, measure="difference", extent="full", output="values")
    assert_allclose(
        gimp.pixels(result.layer), scored(full_map(*map(values, pixels), "difference")).squeeze(), atol=2e-3
    )


def test_negative_huge_and_broken_floats(gimp, cat):
    pixels = (values(cat[0]) - 0.5).astype("f") * np.float32(1e30)
    wanted = pixels[70:100, 90:130].copy()
    pixels[75, 95, 0], pixels[10, 10, 1], pixels[80, 100, 2] = np.nan, np.inf, -np.inf
    image, scene, pattern = gimp.open(pixels, wanted, linear=True)
    for measure in ("normalized", "difference", "phase", "raw"):
        result = gimp.map(image, scene, pattern, measure=measure, output="values")
        assert np.isfinite(gimp.pixels(result.layer)).all()
        assert measure == "raw" or result.match == pytest.approx(FOUND, abs=1e-3)


@pytest.mark.skipif(not V3, reason="GIMP 2.10 has no non-destructive filters")
@pytest.mark.parametrize("grouped", [False, True, "with a mask"])
def test_a_filtered_layer_gives_the_map_of_what_is_visible(gimp, cat, grouped):
    mask = np.random.default_rng(3).integers(0, 2, (30, 40), np.uint8) * np.uint8(255)
    image, scene, pattern = gimp.open(cat[0], Layer(np.dstack([cat[1], np.full_like(mask, 255)]), (50, 60), mask=mask))
    if grouped:
        pattern = new_group(gimp, image, pattern)
    if grouped == "with a mask":
        gimp.call("gimp-image-select-rectangle", image, 2, 55, 65, 20, 20)
        gimp.call("gimp-layer-add-mask", pattern, gimp.call("gimp-layer-create-mask", pattern, FROM_SELECTION))
        gimp.call("gimp-selection-none", image)
    for operation in ("gegl:gaussian-blur", "gegl:invert-gamma"):
        gimp.call(
            "gimp-drawable-append-filter", pattern, gimp.call("gimp-drawable-filter-new", pattern, operation, "effect")
        )
    gimp.call("gimp-item-set-visible", scene, False)
    visible = gimp.call("gimp-layer-new-from-visible", image, image, "visible")
    gimp.call("gimp-image-insert-layer", image, visible, 0, 0)
    gimp.call("gimp-item-set-lock-content", pattern, True)
    filtered, plain = (
        gimp.map(image, scene, layer, measure="raw", extent="full").score for layer in (pattern, visible)
    )
    assert filtered == pytest.approx(plain, rel=2e-3)


@pytest.mark.skipif(not V3, reason="GIMP 2.10 has no non-destructive filters")
def test_the_filters_of_a_text_layer_count(gimp, cat):
    image, scene = gimp.open(cat[0])
    text = gimp.call("gimp-text-layer-new", image, "Tom", gimp.call("gimp-context-get-font"), 30, 0)
    gimp.call("gimp-image-insert-layer", image, text, 0, 0)
    gimp.call("gimp-drawable-append-filter", text, gimp.call("gimp-drawable-filter-new", text, "gegl:invert-gamma", ""))
    gimp.call("gimp-item-set-visible", scene, False)
    visible = gimp.call("gimp-layer-new-from-visible", image, image, "visible")
    gimp.call("gimp-image-insert-layer", image, visible, 0, 0)
    filtered, plain = (gimp.map(image, scene, layer, measure="raw", extent="full").score for layer in (text, visible))
    # Without its filter the text is black, and gives 0.
    assert filtered == pytest.approx(plain, rel=2e-3) and plain > 1
    assert gimp.call("gimp-text-layer-get-text", text) == "Tom"
