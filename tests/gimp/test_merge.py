"""plug-in-correlate-merge."""

import cv2
import numpy as np
import pytest

from driver import V3, refused
from pictures import CURVES, disc, photograph, profile_with, stored, turned, values
from xcf import Layer

WORLD = photograph("coffee.png")
INSIDE = np.s_[60:300, 90:410]


def decibels(result, truth):
    return cv2.PSNR(values(result[..., :3]), values(truth), 1)


def light_of(numbers):
    return np.where(numbers <= 0.04045, numbers / 12.92, ((numbers + 0.055) / 1.055) ** 2.4)


def as_seen(gimp, image):
    copy = gimp.call("gimp-layer-new-from-visible", image, image, "seen")
    gimp.call("gimp-image-insert-layer", image, copy, 0, 0)
    return gimp.pixels(copy)


def focus_stack():
    soft = cv2.GaussianBlur(WORLD, (0, 0), 2.5)
    near = np.clip((np.arange(600) - 210) / 80, 0, 1)[:, None]
    frames = (np.uint8(np.round(WORLD + blur * (soft - 1.0 * WORLD))) for blur in (near > 0.7, near < 0.3))
    return [turned(frame, *row)[INSIDE] for frame, row in zip(frames, [(0,), (0.7, 1.01, (3.4, -2.2))])]


def bracket():
    return [cv2.convertScaleAbs(WORLD, alpha=gain)[INSIDE] for gain in (0.9, 0.5, 1.8)]


def burst():
    random = np.random.default_rng(3)
    frames = (turned(WORLD, 0.3 * index, 1, (2.5 * index, -index))[INSIDE] for index in range(4))
    return [np.uint8(np.clip(frame + random.normal(0, 4, frame.shape), 0, 255)) for frame in frames]


def pieces():
    places = ((230, 140, 1), (0, 0, 0.85), (250, 0, 0.92), (0, 150, 0.88))
    return [cv2.convertScaleAbs(WORLD[y : y + 260, x : x + 370], alpha=gain) for x, y, gain in places]


def test_a_focus_stack_with_the_defaults_leaves_its_sources_alone(gimp):
    frames = focus_stack()
    image, *layers = gimp.open(*frames)
    merged, skipped = gimp.merge(image)
    assert not skipped and gimp.layers(image) == [merged, *reversed(layers)]
    assert gimp.call("gimp-item-get-name", merged) == "Sharp throughout"
    result = gimp.pixels(merged)
    assert decibels(result, WORLD[INSIDE]) > 36 > 31 > max(decibels(frame, WORLD[INSIDE]) for frame in frames)
    assert result[..., 3].min() == 255
    for layer, frame in zip(layers, frames):
        assert gimp.offsets(layer) == (0, 0) and np.array_equal(gimp.pixels(layer), frame)


@pytest.mark.parametrize(
    ("sample_type", "linear", "colour"),
    [("u1", 0, 1), ("u2", 1, 0), ("u4", 0, 1), ("f2", 1, 1), ("f4", 0, 0), ("f8", 1, 1)],
)
def test_the_formulas_in_every_precision(gimp, sample_type, linear, colour):
    shape, floating = (40, 50, 3 if colour else 1), sample_type[0] == "f"
    frames = stored(np.random.default_rng(1).random((3, *shape), np.float32) * (5.0 if floating else 1.0), sample_type)
    mask = stored(1.0 * (disc(40, 50) > 0), sample_type)
    image, *_ = gimp.open(
        Layer(frames[0], (7, 4)), Layer(frames[1], (7, 4), mask=mask), Layer(frames[2][5:], (7, 9)), linear=linear
    )
    known = values(frames)
    known[1][mask == 0] = known[2][:5] = np.nan
    to_light = np.asarray if linear else light_of
    step = {"u1": 1 / 255, "u2": 1 / 65535, "f2": 4e-3}.get(sample_type, 1e-6)
    for method, formula in (("lighten", np.nanmax), ("darken", np.nanmin), ("median", np.nanmedian), ("mean", None)):
        merged, _ = gimp.merge(image, method=method, motion="none", ghosts="keep")
        result = values(gimp.pixels(merged))
        assert gimp.offsets(merged) == (7, 4) and result[..., -1].min() == 1
        if formula:
            assert np.abs(result[..., :-1] - formula(known, 0)).max() <= (step if method == "median" else 0)
        else:
            assert np.allclose(to_light(result[..., :-1]), np.nanmean(to_light(known), 0), 1e-5, 2 * step)
        gimp.call("gimp-image-remove-layer", image, merged)


def test_passers_by_vanish_from_more_frames_than_are_held(gimp):
    frames = []
    for index in range(7):
        frame = WORLD[60 + index : 300 + index, 90 - 3 * index : 410 - 3 * index].copy()
        frame[90:170, 40 * index + 20 : 40 * index + 45] = (20, 60, 200)
        frames.append(frame)
    image, *_ = gimp.open(*frames)
    merged, skipped = gimp.merge(image, method=" Median ")
    assert not skipped and decibels(gimp.pixels(merged), WORLD[INSIDE]) > 45


def test_pieces_are_joined_on_a_larger_canvas(gimp):
    image, reference, *_ = gimp.open(*pieces())
    merged, skipped = gimp.merge(image, method="seams")
    assert not skipped and gimp.size(image) == (600, 400)
    assert (gimp.offsets(merged), gimp.offsets(reference)) == ((0, 0), (230, 140))
    assert decibels(gimp.pixels(merged), WORLD) > 45


def test_screenshots_join_pixel_for_pixel_under_one_header(gimp):
    page = np.full((900, 360, 3), 250, np.uint8)
    for line, words in enumerate(np.random.default_rng(2).integers(97, 123, (44, 30), np.uint8)):
        cv2.putText(page, words.tobytes().decode(), (12, 20 * line + 24), 0, 0.55, (30, 30, 30), 1, cv2.LINE_AA)
    header = cv2.putText(np.full((50, 360, 3), (40, 70, 130), np.uint8), "Header", (12, 34), 0, 1, (255,) * 3, 2)
    image, *_ = gimp.open(*(np.vstack([header, page[top + 50 : top + 330]]) for top in (0, 401, 187, 570)))
    merged, skipped = gimp.merge(image, method="seams")
    assert not skipped and np.array_equal(gimp.pixels(merged)[..., :3], np.vstack([header, page[50:]]))


# A fusion has colours that no mix of its frames has: the best masks there are reach 33 dB.
@pytest.mark.parametrize(
    ("method", "frames", "least"),
    [("focus", focus_stack, 42), ("exposure", bracket, 30), ("lighten", focus_stack, 50), ("seams", pieces, 45)],
)
def test_copies_with_masks_add_up_to_the_merge(gimp, method, frames, least):
    frames = frames()
    plain, *_ = gimp.open(*frames)
    image, *layers = gimp.open(*frames)
    group, _ = gimp.merge(image, method=method, output="masks")
    copies = gimp.call("gimp-item-get-children", group)
    masks = [gimp.call("gimp-layer-get-mask", copy) for copy in (copies if V3 else copies[1])]
    assert len(masks) == len(frames) and min(masks) > 0
    for layer in layers:
        gimp.call("gimp-item-set-visible", layer, False)
    seen = as_seen(gimp, image)
    assert seen[..., 3].min() == 255
    assert decibels(seen, gimp.pixels(gimp.merge(plain, method=method)[0])[..., :3]) > least


def test_a_layer_that_does_not_fit_is_left_out_and_named(gimp):
    stranger = Layer(photograph("chelsea.png")[:240, :320], name="a <cat> & 100%s")
    image, _, _, cat = gimp.open(WORLD[INSIDE], WORLD[65:305, 80:400], stranger)
    merged, skipped = gimp.merge(image, method="mean")
    assert skipped == [cat] and np.array_equal(gimp.pixels(merged)[..., :3], WORLD[INSIDE])
    assert "a <cat> & 100%s" in gimp.messages()


@pytest.mark.parametrize("since", ["nothing", "renaming", "painting", "duplicating the image", "saving"])
@pytest.mark.parametrize(
    "first", [{"method": "mean"}, {"method": "lighten", "output": "masks"}], ids=["layer", "masks"]
)
def test_a_second_merge_leaves_the_first_result_out(gimp, first, since):
    frames = np.repeat(WORLD[None, 100:220, 200:360] // 2, 3, 0)
    frames[0, 20:50, 20:50] = frames[1, 20:50, 20:50, 0] = 250
    image, *layers = gimp.open(*frames)
    gimp.merge(image, motion="none", ghosts="keep", **first)
    for layer in layers:
        if since == "renaming":
            gimp.call("gimp-item-set-name", layer, f"renamed {layer}")
        if since == "painting":
            gimp.call("gimp-drawable-invert", layer, False)
    if since == "duplicating the image":
        image = gimp.call("gimp-image-duplicate", image)
    if since == "saving":
        image, _ = gimp.load(gimp.saved(image))
    median = gimp.pixels(gimp.merge(image, method="median", motion="none")[0])[..., :3]
    assert np.array_equal(median, np.median(255 - frames if since == "painting" else frames, 0))


def test_results_are_merged_once_their_sources_are_hidden(gimp):
    image, *layers = gimp.open(*(np.full((20, 30), level, np.uint8) for level in (10, 90, 200)))
    gimp.merge(image, method="darken", motion="none")
    gimp.merge(image, method="median", motion="none")
    for layer in layers:
        gimp.call("gimp-item-set-visible", layer, False)
    assert (gimp.pixels(gimp.merge(image, method="lighten", motion="none")[0])[..., 0] == 90).all()


@pytest.mark.parametrize("curve", CURVES)
def test_the_mean_is_of_the_light_that_the_profile_gives(gimp, curve):
    frames = [np.full((20, 30, 3), level, np.uint8) for level in (20, 220)]
    image, *_ = gimp.open(*frames, profile=profile_with(CURVES[curve]))
    light = CURVES[curve](np.arange(256) / 255)
    expected = np.interp(light[[20, 220]].mean(), light, range(256))
    merged = gimp.pixels(gimp.merge(image, method="mean", motion="none", ghosts="keep")[0])
    assert merged[..., :3] == pytest.approx(expected, abs=0.6)


@pytest.mark.parametrize(
    ("frames", "name"),
    [(focus_stack, "Sharp throughout"), (bracket, "Blend exposures"), (pieces, "Join pieces"), (burst, "Reduce noise")],
)
def test_auto_tells_what_the_layers_are(gimp, frames, name):
    merged, skipped = gimp.merge(gimp.open(*frames())[0], method="auto")
    assert not skipped and gimp.call("gimp-item-get-name", merged) == name


def test_a_bracket_keeps_its_middle_moment_in_any_order(gimp):
    frames = bracket()
    for index, frame in enumerate(frames):
        frame[100:160, 30 + 90 * index : 70 + 90 * index] = (20, 60, 100)
    results = [
        gimp.pixels(gimp.merge(gimp.open(*(frames[i] for i in order))[0], method="exposure")[0])[..., :3]
        for order in ((0, 1, 2), (1, 2, 0), (2, 0, 1))
    ]
    assert np.array_equal(results[0], results[1]) and np.array_equal(results[0], results[2])
    assert [np.int16(results[0][130, 50 + 90 * index]) @ (-1, 0, 1) > 30 for index in range(3)] == [True, False, False]


@pytest.mark.parametrize(("sample_type", "linear"), [("u1", False), ("f4", False), ("f4", True)])
def test_hdr_gives_the_light_in_an_image_that_can_hold_it(gimp, sample_type, linear):
    light = light_of(values(WORLD[INSIDE]) * 0.8 + 0.2) * np.linspace(0.3, 6, 320)[:, None]
    frames = [(light * time).clip(0, 1) for time in (1 / 8, 1, 4)]
    if not linear:
        frames = [np.interp(frame, light_of(np.linspace(0, 1, 4096)), np.linspace(0, 1, 4096)) for frame in frames]
    image, *_ = gimp.open(*(stored(np.float32(frame), sample_type) for frame in frames), linear=linear)
    merged, _ = gimp.merge(image, method="hdr", motion="none")
    assert (gimp.call("gimp-item-get-image", merged) == image) == (sample_type == "f4")
    result = gimp.pixels(merged)[..., :3]
    assert result.dtype == np.float32
    stops = np.log2((result if linear or sample_type == "u1" else light_of(result)) / light)
    assert np.percentile(np.abs(stops), 95) < 0.1


@pytest.mark.skipif(not V3, reason="GIMP 2.10 has the later arguments only in the dialog")
def test_the_canvas_is_cropped_to_what_is_whole(gimp):
    image, *_ = gimp.open(WORLD[:300, :360], WORLD[40:360, 240:])
    merged, _ = gimp.merge(image, method="seams", canvas="common")
    assert gimp.size(image) == (600, 260) and gimp.offsets(merged) == (0, -40)


def test_refusals(gimp):
    image, *_ = gimp.open(WORLD[INSIDE], Layer(photograph("chelsea.png")[:240, :320], name="cat"))
    with refused(gimp, image, "no layer fits the reference"):
        gimp.merge(image)
    with refused(gimp, image, "cannot be shown by masks", bad_call=True):
        gimp.merge(image, method="median", output="masks")
    far, *_ = gimp.open(WORLD[INSIDE], Layer(WORLD[INSIDE], (400_000, 400_000)))
    with refused(gimp, far, "memory|too large|limit"):
        gimp.merge(far, method="seams", motion="none")
    alone, _ = gimp.open(WORLD[INSIDE])
    with refused(gimp, alone, "Open as Layers"):
        gimp.merge(alone)
    gimp.call("gimp-image-convert-indexed", image, 0, 0, 16, False, False, "")
    with refused(gimp, image, "Mode > RGB"):
        gimp.merge(image)
