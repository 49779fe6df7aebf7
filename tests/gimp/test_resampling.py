"""What Align does to the layers that it has to resample."""

import shutil

import cv2
import numpy as np
import pytest
from PIL import ImageCms

from driver import V3, Gimp, refused
from pictures import photograph, stored, turned, values
from xcf import Layer

NONE, LINEAR, CUBIC = range(3)
MULTIPLY, RED = 30, 0


@pytest.fixture(scope="module")
def world():
    return photograph("chelsea.png")[40:260, 80:380].copy()


@pytest.fixture(autouse=True)
def best_interpolation(gimp):
    gimp.call("gimp-context-set-interpolation", CUBIC)
    yield
    gimp.call("gimp-context-set-interpolation", CUBIC)


def on_canvas(gimp, layer, margin=30):
    (x, y), pixels = gimp.offsets(layer), gimp.pixels(layer)
    width, height = gimp.size(gimp.call("gimp-item-get-image", layer))
    return pixels[margin - y : height - margin - y, margin - x : width - margin - x]


def rippled(pixels):
    y, x = np.indices(pixels.shape[:2], np.float32)
    places = x + 3 * np.sin(y / 35) + 2, y + 3 * np.cos(x / 45)
    return cv2.remap(pixels, *places, cv2.INTER_LANCZOS4, borderMode=cv2.BORDER_REFLECT)


@pytest.mark.parametrize(
    ("sample_type", "linear", "components"),
    [("u1", True, 1), ("u2", False, 4), ("u4", False, 2), ("f2", True, 3), ("f4", False, 1), ("f8", True, 4)],
)
def test_every_format_lands_on_the_reference_with_its_mask(gimp, world, sample_type, linear, components):
    def layer_of(pixels):
        colours = values(pixels if components > 2 else pixels[..., 1:2]) * (3 if sample_type[0] == "f" else 1)
        return stored(np.dstack([colours, *[np.ones(pixels.shape[:2])] * (1 - components % 2)]), sample_type)

    moved = turned(world, 5, 1, (4.3, -2.6))
    mask = stored(values(moved[..., 0]), sample_type)
    image, _, layer = gimp.open(layer_of(world), Layer(layer_of(moved), mask=mask, mask_enabled=False), linear=linear)
    gimp.align(image, motion="rigid")
    found, truth = values(on_canvas(gimp, layer)), values(layer_of(world))[30:-30, 30:-30]
    assert np.abs(found[..., :-1] - truth[..., : found.shape[2] - 1]).mean() < 0.012 * truth.max()
    assert (found[..., -1] == 1).all() and values(gimp.pixels(layer))[0, 0, -1] == 0
    assert not gimp.call("gimp-layer-get-apply-mask", layer)
    gimp.call("gimp-layer-set-apply-mask", layer, True)
    gimp.call("gimp-layer-remove-mask", layer, 0)
    assert np.abs(values(on_canvas(gimp, layer))[..., -1] - values(world)[30:-30, 30:-30, 0]).mean() < 0.01


def test_a_layer_stays_what_it_was(gimp, world):
    image, _, layer = gimp.open(world, Layer(turned(world, 5), name="mine"))
    gimp.call("gimp-layer-set-mode", layer, MULTIPLY)
    gimp.call("gimp-layer-set-opacity", layer, 40)
    gimp.call("gimp-layer-set-lock-alpha", layer, True)
    gimp.send(f'(gimp-item-attach-parasite {layer} (list "note" 1 "kept"))')
    if V3:
        effect = gimp.call("gimp-drawable-filter-new", layer, "gegl:invert-gamma", "invert")
        gimp.call("gimp-drawable-append-filter", layer, effect)

    def traits():
        names = ("layer-get-mode", "layer-get-opacity", "layer-get-lock-alpha", "item-get-name", "item-get-tattoo")
        return [gimp.call(f"gimp-{name}", layer) for name in names], gimp.call("gimp-item-get-parasite", layer, "note")

    before = traits()
    assert list(gimp.align(image, motion="rigid")[0]) == [layer] and traits() == before
    assert np.abs(values(on_canvas(gimp, layer))[..., :3] - values(world)[30:-30, 30:-30]).mean() < 0.01
    if V3:
        assert gimp.call("gimp-drawable-get-filters", layer) == [effect]
        gimp.call("gimp-layer-set-mode", layer, 28)
        gimp.call("gimp-layer-set-opacity", layer, 100)
        seen = gimp.pixels(gimp.call("gimp-image-flatten", image))
        assert np.abs(1 - values(seen) - values(world))[20:-20, 20:-20].mean() < 0.01


def test_a_selection_and_channels_that_are_switched_off_hold_nothing_back(gimp, world):
    plain, _, expected = gimp.open(world, turned(world, 5))
    gimp.align(plain, motion="rigid", arrangement="mosaic")
    image, _, layer = gimp.open(world, turned(world, 5))
    gimp.call("gimp-image-select-rectangle", image, 2, 40, 30, 100, 80)
    gimp.call("gimp-image-set-component-active", image, RED, False)
    gimp.call("gimp-layer-set-lock-alpha", layer, True)
    gimp.align(image, motion="rigid", arrangement="mosaic")
    assert np.array_equal(gimp.pixels(layer), gimp.pixels(expected))
    assert not gimp.call("gimp-image-get-component-active", image, RED)
    assert gimp.call("gimp-selection-bounds", image) == [1, 40, 30, 140, 110]


def test_the_context_chooses_the_interpolation(gimp, world):
    few_colours = turned(world, 5, 1, (0.4, 0.3)) // 32 * 32
    errors = {}
    for interpolation in (NONE, LINEAR, CUBIC):
        gimp.call("gimp-context-set-interpolation", interpolation)
        image, _, layer = gimp.open(world, few_colours if interpolation == NONE else turned(world, 5))
        gimp.align(image, motion="rigid")
        pixels = gimp.pixels(layer)
        assert (interpolation == NONE) == (
            set(np.unique(pixels[..., 3])) == {0, 255} and not (pixels[..., :3] % 32).any()
        )
        errors[interpolation] = np.abs(values(on_canvas(gimp, layer))[..., :3] - values(world)[30:-30, 30:-30]).mean()
    assert errors[CUBIC] < 0.7 * errors[LINEAR]


@pytest.mark.parametrize("sample_type", ["u2", "u4", "f4"])
def test_a_quarter_turn_changes_no_value(gimp, world, sample_type):
    deep = stored((world + np.random.default_rng(1).random(world.shape)) / 256, sample_type)
    image, _, layer = gimp.open(deep, np.rot90(deep))
    gimp.align(image, motion="auto")
    assert gimp.offsets(layer) == (0, 0) and np.array_equal(gimp.pixels(layer)[..., :3], deep)


@pytest.mark.parametrize(("linear", "middle"), [(False, 188), (True, 128)])
def test_neighbours_are_mixed_as_light(gimp, world, linear, middle):
    moved = turned(world, 0, 1, (0.5, 0))
    moved[:12, :, :] = np.arange(world.shape[1])[:, None] % 2 * 255
    profile = None if linear else ImageCms.ImageCmsProfile(ImageCms.createProfile("sRGB")).tobytes()
    image, _, layer = gimp.open(world, moved, linear=linear, profile=profile)
    gimp.align(image, motion="horizontal")
    assert gimp.pixels(layer)[4, 20:-20, :3].mean() == pytest.approx(middle, abs=1)


def test_flexible_bends_a_layer_and_crops_to_it(gimp, world):
    image, reference, layer = gimp.open(world, rippled(world))
    assert gimp.register(image, motion="flexible")[0][layer][10] < 0.5
    assert gimp.register(image, motion="perspective")[0][layer][10] > 2
    assert gimp.align(image, motion="Flexible", canvas="common")[0][layer][4] > 0.995
    assert not gimp.messages().strip()
    assert (on_canvas(gimp, layer, 0)[..., 3] == 255).all() and gimp.size(image)[0] > 275
    assert np.abs(values(on_canvas(gimp, layer, 8)[..., :3]) - values(on_canvas(gimp, reference, 8))).mean() < 0.008
    with refused(gimp, image, "by whole pixels", bad_call=True):
        gimp.align(image, motion="flexible", apply="whole-pixels")


@pytest.mark.parametrize("kind", ["group", "indexed"])
def test_other_kinds_of_layer_get_gimps_transform_and_a_note(gimp, world, kind):
    image, _, inner = gimp.open(world, Layer(rippled(turned(world, 5)), name="indexed"))
    if kind == "group":
        group = gimp.call(*(("gimp-group-layer-new", image, "") if V3 else ("gimp-layer-group-new", image)))
        gimp.call("gimp-image-insert-layer", image, group, 0, 0)
        gimp.call("gimp-item-set-name", group, kind)
        gimp.call("gimp-image-reorder-item", image, inner, group, 0)
    else:
        gimp.call("gimp-image-convert-indexed", image, 0, 0, 255, False, False, "")
    assert len(gimp.align(image, motion="flexible")[0]) == 1
    assert f'"{kind}" got only the perspective' in gimp.messages()
    assert max(gimp.offsets(inner)) < -3


def test_what_does_not_fit_in_memory_waits_in_the_temporary_folder(tmp_path):
    large = np.float32(cv2.resize(photograph("hubble_deep_field.jpg"), (2400, 1840)) / 255)
    folder = tmp_path / "gone"
    with Gimp(tmp_path, {"GIMP2_TEMPDIR": str(folder), "GIMP3_TEMPDIR": str(folder)}) as gimp:
        image, _, *layers = gimp.open(large, *(turned(large, angle) for angle in (5, 4, 3)))
        shutil.rmtree(folder, ignore_errors=True)
        folder.write_text("a file in its way")
        with refused(gimp, image, "could not be kept in .*gone.*Preferences"):
            gimp.align(image, motion="rigid")
        folder.unlink()
        folder.mkdir()
        gimp.align(image, motion="rigid")
        gimp.call("gimp-image-crop", image, 20, 1800, 1200, 20)
        for layer in layers:
            assert np.abs(gimp.pixels(layer)[..., :3] - large[20:1820, 1200:1220]).mean(axis=(1, 2)).max() < 0.02
        assert not list(folder.iterdir())
