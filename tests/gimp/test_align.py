"""Align Layers: what it returns, and what it does to the image."""

import numpy as np
import pytest

from driver import V3, refused
from pictures import KEYSTONE, corners_apart, photograph, shared_answer, shared_pixels, tilted, turned
from xcf import Layer

NOHALO = 3


@pytest.fixture(scope="module")
def world():
    return photograph("chelsea.png")


def frame(world, x, y):
    return world[y : y + 150, x : x + 200]


def test_whole_pixels_change_only_the_offsets(gimp, world):
    image, lowest, one, other = gimp.open(
        Layer(frame(world, 100, 50), (7, 9)), frame(world, 130, 41), Layer(frame(world, 20, 90), (-30, 5))
    )
    gimp.choose(image, one)
    rows, skipped = gimp.align(image)
    assert {layer: list(row) for layer, row in rows.items()} == {one: [37, 0, 0, 1, 1], other: [-43, 44, 0, 1, 1]}
    assert [gimp.offsets(layer) for layer in (lowest, one, other)] == [(7, 9), (37, 0), (-73, 49)]
    assert np.array_equal(gimp.pixels(one), frame(world, 130, 41))
    assert (skipped, gimp.size(image), gimp.chosen(image)) == ([], (200, 150), [one])


@pytest.mark.parametrize(("motion", "row"), [("shift", (3.5, -2.25, 0, 1)), ("similarity", (9, -4, 25, 0.8))])
def test_resampled_pixels_and_masks_land_on_the_reference(gimp, world, motion, row):
    moved = turned(world, row[2], row[3], row[:2])[75:225, 125:326]
    mask = np.full(moved.shape[:2], 255, np.uint8)
    mask[65:86, 90:111] = 0
    image, _, layer = gimp.open(world[75:225, 125:326], Layer(moved, mask=mask))
    gimp.call("gimp-image-select-rectangle", image, 2, 30, 20, 150, 110)
    gimp.call("gimp-context-set-transform-direction", 1)
    gimp.call("gimp-context-set-interpolation", NOHALO)
    assert gimp.align(image, motion=motion)[0][layer][:4] == pytest.approx(row, abs=0.03)
    assert gimp.call("gimp-selection-bounds", image) == [1, 30, 20, 180, 130]
    assert gimp.call("gimp-context-get-transform-direction") == 1
    gimp.call("gimp-context-set-transform-direction", 0)
    assert gimp.call("gimp-image-get-channels", image) in ([], [0, []])

    gimp.call("gimp-layer-remove-mask", layer, 0)
    (x, y), pixels = gimp.offsets(layer), gimp.pixels(layer)
    inside = pixels[40 - y : 110 - y, 60 - x : 150 - x].astype(float)
    assert np.abs(inside[..., :3] - world[115:185, 185:275])[inside[..., 3] == 255].mean() < 2.5
    assert np.mean(np.nonzero(inside[..., 3] < 128), axis=1) + (40, 60) == pytest.approx(
        (75 + row[1], 100 + row[0]), abs=0.8
    )


@pytest.mark.parametrize("motion", ["perspective", "Auto"])
def test_a_perspective_is_measured_and_applied(gimp, world, motion):
    place = np.array([(1, 0, 12), (0, 1, -7), (0, 0, 1)])
    image, _, layer, crop = gimp.open(Layer(world, (12, -7)), tilted(world, KEYSTONE)[:280, :420], frame(world, 30, 41))
    gimp.call("gimp-image-clean-all", image)
    rows, skipped = gimp.register(image, motion=motion)
    assert not gimp.call("gimp-image-is-dirty", image) and skipped == []
    assert list(rows[crop]) == [1, 0, 42, 0, 1, 34, 0, 0, 1, 1, pytest.approx(0, abs=0.01)]
    assert corners_apart(rows[layer][:9], place @ KEYSTONE, 420, 280) < 0.05
    assert rows[layer][8] == 1 and rows[layer][9] > 0.99 and rows[layer][10] < 0.2

    gimp.call("gimp-context-set-interpolation", NOHALO)
    row = gimp.align(image, motion=motion)[0][layer]
    middle = place @ KEYSTONE @ (210, 140, 1)
    assert row[:2] == pytest.approx(middle[:2] / middle[2] - (210, 140), abs=4)
    (x, y), pixels = gimp.offsets(layer), gimp.pixels(layer)
    inside = pixels[23 - y : 223 - y, 42 - x : 362 - x, :3].astype(float)
    assert np.abs(inside - world[30:230, 30:350]).mean() < 2
    assert gimp.offsets(crop) == (42, 34) and np.array_equal(gimp.pixels(crop), frame(world, 30, 41))


def test_a_motion_that_is_too_poor_is_named(gimp, world):
    image, _, layer = gimp.open(world, turned(world, 40, 0.8))
    assert gimp.align(image) == ({}, [layer])
    assert "choose the automatic motion" in gimp.messages()


def test_whole_pixels_and_none_never_resample(gimp, world):
    moved = frame(turned(world, 0, 1, (3.7, -2.3)), 100, 50)
    image, _, layer = gimp.open(frame(world, 100, 50), moved)
    gimp.call("gimp-image-clean-all", image)
    assert gimp.align(image, apply="none", canvas="all")[0][layer][:2] == pytest.approx((3.7, -2.3), abs=0.05)
    assert not gimp.call("gimp-image-is-dirty", image)
    assert list(gimp.align(image, apply="Whole-Pixels", motion="auto")[0][layer][:2]) == [4, -2]
    assert gimp.offsets(layer) == (4, -2)
    assert np.array_equal(gimp.pixels(layer), moved)


@pytest.mark.parametrize(("canvas", "size", "offsets"), [("common", (170, 141), (-30, 0)), ("all", (230, 159), (0, 9))])
def test_the_canvas(gimp, world, canvas, size, offsets):
    image, lowest, _ = gimp.open(frame(world, 100, 50), frame(world, 130, 41))
    gimp.align(image, canvas=canvas)
    assert (gimp.size(image), gimp.offsets(lowest)) == (size, offsets)


def test_which_layers(gimp, world):
    image, a, b, c, hidden = gimp.open(*(frame(world, 100 + 10 * i, 50) for i in range(4)))
    gimp.call("gimp-item-set-visible", hidden, False)
    assert list(gimp.align(image, apply="none")[0]) == [c, b]
    assert [row[0] for row in gimp.align(image, apply="none", layers="all", reference=c)[0].values()] == [10, -10, -20]
    if not V3:
        for layer in (b, hidden):
            gimp.call("gimp-item-set-linked", layer, True)
    gimp.align(image, (b, c, hidden) if V3 else c, layers="selected")
    assert [gimp.offsets(layer)[0] for layer in (a, b, c, hidden)] == [0, 0, 10, 20]
    assert V3 or gimp.call("gimp-item-get-linked", hidden)


def test_a_group_moves_as_one(gimp, world):
    image, _, left, right = gimp.open(
        frame(world, 100, 50), world[60:200, 120:200], Layer(world[60:200, 200:290], (80, 0))
    )
    group = gimp.call(*(("gimp-group-layer-new", image, "group") if V3 else ("gimp-layer-group-new", image)))
    gimp.call("gimp-image-insert-layer", image, group, 0, 0)
    for layer in (left, right):
        gimp.call("gimp-image-reorder-item", image, layer, group, 0)
    assert list(gimp.align(image)[0]) == [group]
    assert (gimp.offsets(left), gimp.offsets(right)) == ((20, 10), (100, 10))


def test_skipped_layers_are_named_with_the_reason(gimp, world):
    others = {
        "100% <b>": frame(world, 110, 50),
        "stranger": photograph("coffee.png")[:150, :200],
        "void": np.zeros((9, 9, 4), np.uint8),
    }
    image, _, *layers = gimp.open(frame(world, 100, 50), *(Layer(pixels, name=name) for name, pixels in others.items()))
    gimp.call("gimp-item-set-lock-position", layers[0], True)
    gimp.call("gimp-image-clean-all", image)
    assert gimp.align(image, canvas="all") == ({}, layers[::-1])
    assert not gimp.call("gimp-image-is-dirty", image)
    told = gimp.messages()
    assert all(
        line in told
        for line in (
            '"100% <b>": its position is locked',
            '"stranger": nothing in it was recognized',
            '"void": it is empty',
        )
    )


def test_a_selection_holds_its_feature_still(gimp, world):
    frames = [frame(world, 200, 140).copy() for _ in range(2)]
    frames[0][20:70, 30:80] = frames[1][80:130, 120:170] = world[90:140, 150:200]
    image, _, layer = gimp.open(Layer(frames[0], (5, 5)), Layer(frames[1], (5, 5)))
    gimp.call("gimp-image-select-ellipse", image, 2, 37, 27, 46, 46)
    assert list(gimp.align(image)[0][layer]) == [-90, -60, 0, 1, 1]


def test_calls_that_make_no_sense(gimp, world):
    image, _, upper = gimp.open(np.zeros((50, 50, 3), np.uint8), frame(world, 0, 0))
    alone, stranger = gimp.open(world)
    for motion in ("rigid", "perspective"):
        with refused(gimp, image, "cannot be turned or scaled by whole pixels", bad_call=True):
            gimp.align(image, motion=motion, apply="whole-pixels")
    with refused(gimp, image, "max-shift.*out of range", bad_call=True):
        gimp.align(image, max_shift=-1)
    with refused(gimp, image, "reference is not a layer of this image", bad_call=True):
        gimp.align(image, reference=stranger)
    with refused(gimp, image, "reference layer.*empty or of one color"):
        gimp.align(image, upper)
    with refused(gimp, alone, "two layers or more"):
        gimp.align(alone)


def estimates(gimp, pictures, **options):
    image, _, *layers = gimp.open(*pictures)
    rows, _ = gimp.align(image, apply="none", **options)
    return [rows[layer] for layer in layers]


def test_masked_ultrasound_pairs(gimp):
    for name, offset in shared_answer("padfield-masked")["offset"].items():
        pair = [shared_pixels(f"padfield-masked/{side}{name}.png") for side in ("Original", "Transformed")]
        assert (
            list(estimates(gimp, [np.dstack([pixels, (pixels > 0) * np.uint8(255)]) for pixels in pair])[0][:2])
            == offset
        )


def test_exposure_brackets(gimp):
    for key, offset in shared_answer("night-bracket")["offset"].items():
        (row,) = estimates(gimp, [shared_pixels(f"night-bracket/{name}") for name in key.split("->")[::-1]])
        assert np.hypot(*(row[:2] - offset)) < 0.3


@pytest.mark.parametrize(
    ("case", "reference", "path", "tolerances"),
    [
        ("pcb-focus-stack", "pcb_004.jpg", "{}", (1.5, 0.05, 0.002)),
        ("itk-brain-rot-scale", "Border20", "BrainProtonDensitySlice{}.png", (0.5, 0.1, 0.003)),
    ],
)
def test_turned_and_scaled_frames(gimp, case, reference, path, tolerances):
    answers = shared_answer(case)
    rows = estimates(
        gimp, [shared_pixels(f"{case}/{path.format(name)}") for name in (reference, *answers)], motion="similarity"
    )
    for row, answer in zip(rows, answers.values(), strict=True):
        distance = np.hypot(*(row[:2] - answer.get("centre_shift", answer.get("offset"))))
        assert np.all(
            np.abs([distance, row[2] - answer.get("angle_cw_deg", 0), row[3] - answer.get("scale", 1)]) < tolerances
        )


def test_a_mosaic_of_thinly_overlapping_tiles(gimp):
    places = shared_answer("mist-tiles")["absolute"]
    tiles = [
        Layer(shared_pixels(f"mist-tiles/ImageName_t01_{name}.tif"), (i // 5 * 230, i % 5 * 172))
        for i, name in enumerate(places)
    ]
    image, *layers = gimp.open(*tiles)
    gimp.align(image, arrangement="mosaic", min_overlap=0.01)
    assert [list(gimp.offsets(layer)) for layer in layers] == list(places.values())
