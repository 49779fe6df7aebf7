"""plug-in-correlate-stitch and the command's stitch, on views of a known scene."""

import re
from pathlib import Path

import cv2
import numpy as np
import pytest
from PIL import Image

from driver import refused
from pictures import photograph, read
from spheres import Camera, degrees_apart, equirectangular, room, rotation

SCENE = room()
WIDE = Camera((360, 480), 300, distortion=-0.06, vignetting=0.2, noise=2)
ROW = [(-30, 9, 0), (0, 9, 0), (30, 9, 0)]
TURN = [(yaw, 4, 0) for yaw in range(0, 360, 40)]
SPHERE = [(yaw, pitch, 0) for yaw in range(0, 360, 45) for pitch in (-32, 32)] + [(0, 90, 0), (20, -90, 0)]


def views(angles, camera=WIDE):
    return [camera.view(SCENE, one, 1 + 0.1 * np.sin(2 * seed), seed) for seed, one in enumerate(angles)]


def files(frames):
    for number, frame in enumerate(frames):
        Image.fromarray(frame).save(f"view{number:02}.png")
    return sorted(map(str, Path().glob("view*.png")))


def world_of(rows, angles):
    """The rotation that takes the found cameras nearest to the true ones, and the largest error that is left."""
    found, true = ([rotation(*one[:3]) for one in both] for both in (rows, angles))
    left, _, right = np.linalg.svd(sum(a @ b.T for a, b in zip(true, found, strict=True)))
    return left @ right, max(degrees_apart(left @ right @ b, a) for a, b in zip(true, found))


def test_a_shuffled_full_turn_with_a_stray_lowest(gimp):
    random = np.random.default_rng(1)
    angles = random.permutation(TURN + random.normal(0, (2, 2, 1), (len(TURN), 3)))
    frames = views(angles)
    image, stray, *layers = gimp.open(photograph("rocket.jpg")[:400, :360], *frames)
    layer, cameras, skipped = gimp.stitch(image)
    assert "1 layer was left out" in gimp.complaints()[0]
    assert skipped == [stray] and gimp.layers(image) == [layer, *layers[::-1], stray]
    rows = np.array([cameras[one] for one in layers])
    world, error = world_of(rows, angles)
    assert error < 0.02 and np.abs(rows[:, 3] / WIDE.focal - 1).max() < 0.002 and rows[:, 4].max() < 0.5
    assert np.degrees(np.arccos(world[1, 1])) < 1
    assert gimp.offsets(layer) == (0, 0) and abs(gimp.size(image)[0] - 2 * np.pi * rows[0, 3]) < 2
    assert np.array_equal(gimp.pixels(layers[0]), frames[0])


def test_a_whole_sphere_is_the_scene_with_its_ends_and_poles(run):
    lines = run("stitch", "--save", "sphere.png", *files(views(SPHERE)))
    world, error = world_of([[line[name] for name in ("yaw", "pitch", "roll")] for line in lines], SPHERE)
    result = np.float32(read(Path("sphere.png")))
    height, width = result.shape[:2]
    assert error < 0.02 and width == 2 * height and result[..., 3].min() == 255
    ours, truth = (cv2.GaussianBlur(one, (0, 0), 6) for one in (result[..., :3], equirectangular(SCENE, width, world)))
    ratio = (ours.sum(2) + 30) / (truth.sum(2) + 30)
    assert np.ptp(np.percentile(ratio, (1, 99))) < 0.06 * np.median(ratio)
    steps = np.abs(np.diff(result[:, [-2, -1, 0, 1], :3], axis=1)).mean((0, 2))
    assert steps[1] < 1.2 * max(steps[0], steps[2])
    tags = dict(re.findall(r'GPano:(\w+)="(\w+)"', Path("sphere.png").read_bytes().decode("latin-1")))
    assert tags["ProjectionType"] == "equirectangular"
    assert (int(tags["FullPanoWidthPixels"]), int(tags["CroppedAreaImageHeightPixels"])) == (width, height)


def test_the_crop_of_a_full_turn_keeps_its_width(run):
    focal = run("stitch", "--canvas", "common", "--save", "turn.jpg", *files(views(TURN)))[0]["focal"]
    picture = Image.open("turn.jpg")
    tags = dict(re.findall(r'GPano:(\w+)Pixels="(\d+)"', Path("turn.jpg").read_bytes().decode("latin-1")))
    assert abs(picture.width - 2 * np.pi * focal) < 2 and int(tags["CroppedAreaImageHeight"]) == picture.height
    horizon = int(tags["FullPanoHeight"]) / 2 - int(tags["CroppedAreaTop"])
    assert abs(horizon - picture.height / 2 - focal * np.radians(4)) < 5


# Where each puts a direction, in focal lengths.
PROJECTIONS = {
    "rectilinear": lambda x, y, z: (x / z, y / z),
    "cylindrical": lambda x, y, z: (np.arctan2(x, z), y / np.hypot(x, z)),
    "equirectangular": lambda x, y, z: (np.arctan2(x, z), np.arcsin(y)),
    "mercator": lambda x, y, z: (np.arctan2(x, z), np.arctanh(y)),
    "stereographic": lambda x, y, z: (2 * x / (1 + z), 2 * y / (1 + z)),
}


@pytest.mark.parametrize("projection", PROJECTIONS)
def test_each_projection_of_a_turned_view(gimp, projection):
    camera, turn = Camera(), (8, 14, -20)
    image, _, middle, _ = gimp.open(*views(ROW, camera))
    options = dict(zip(("yaw", "pitch", "roll"), turn))
    layer, cameras, _ = gimp.stitch(image, reference=middle, projection=projection, **options)
    assert np.allclose(cameras[middle][:4], (0, 9, 0, camera.focal), atol=0.3)
    x, y = np.meshgrid(*(np.linspace(-side / 2, side / 2, 41) for side in camera.size))
    rays = np.stack([x.ravel(), y.ravel(), np.full(x.size, camera.focal)])
    seen = np.hstack([rotation(*turn).T @ rotation(*one) @ rays / np.linalg.norm(rays, axis=0) for one in ROW])
    size = camera.focal * np.ptp(PROJECTIONS[projection](*seen), axis=1)
    assert np.allclose(gimp.size(image), size, 0.01) and gimp.pixels(layer).shape[1::-1] == gimp.size(image)


def test_a_known_field_a_zoomed_frame_and_one_on_its_side(gimp):
    angles = [(-28, 0, 0), (0, 0, 0), (22, 0, 0), (44, 0, 0)]
    cameras = [Camera(), Camera(), Camera(focal=520), Camera((360, 480))]
    image, *layers = gimp.open(*(camera.view(SCENE, one) for camera, one in zip(cameras, angles)))
    found = gimp.stitch(image, reference=layers[1], field_of_view=np.degrees(2 * np.arctan(240 / 420)))[1]
    rows = np.array([found[layer] for layer in layers])
    assert world_of(rows, angles)[1] < 0.05 and np.allclose(rows[:, 3], (420, 420, 520, 420), 0.002)


def test_someone_who_moves_in_an_overlap_is_whole_or_gone(gimp):
    frames = views(ROW[:2], Camera())
    for frame, x in zip(frames, (330, 150)):
        frame[100:260, x : x + 40] = (0, 255, 0)
    image, *_ = gimp.open(*frames)
    red, green, blue, _ = np.moveaxis(np.int16(gimp.pixels(gimp.stitch(image)[0])), 2, 0)
    areas = cv2.connectedComponentsWithStats(np.uint8(green > np.maximum(red, blue) + 80))[2][1:, cv2.CC_STAT_AREA]
    assert all(area > 0.9 * 160 * 40 for area in areas)


def test_merge_runs_the_same_code_and_masks_have_a_copy_of_each(gimp):
    image, *_ = gimp.open(*views(TURN))
    stitched = gimp.pixels(gimp.stitch(image)[0])
    assert np.array_equal(gimp.pixels(gimp.merge(image, method="seams")[0]), stitched)
    group = gimp.stitch(image, output="masks")[0]
    assert len(np.hstack([gimp.evaluate(f"(gimp-item-get-children {group})")[-1]])) == len(TURN)
    assert np.abs(np.int16(gimp.pixels(group)) - stitched)[stitched[..., 3] == 255].mean() < 0.5


def test_scans_stay_flat_and_exact(gimp):
    world = photograph("coffee.png")
    image, *_ = gimp.open(world[:, :360], world[:, 240:])
    layer, cameras, _ = gimp.stitch(image)
    assert np.array_equal(gimp.pixels(layer)[..., :3], world) and not np.any([row[:4] for row in cameras.values()])


def test_align_says_to_stitch(run):
    run("align", "--arrangement", "mosaic", "--motion", "auto", *files(views(TURN[:4])), notes=["Use Stitch Panorama"])


def test_refusals(gimp):
    image, *_ = gimp.open(*views(TURN))
    with refused(gimp, image, r"over \d+ × \d+ pixels.*another projection"):
        gimp.stitch(image, projection="rectilinear")
    image, *_ = gimp.open(photograph("coffee.png"), photograph("chelsea.png"))
    for projection in ("auto", "cylindrical"):
        with refused(gimp, image, "nothing to stitch"):
            gimp.stitch(image, projection=projection)
    image, _ = gimp.open(photograph("coffee.png"))
    with refused(gimp, image, "two layers or more"):
        gimp.stitch(image)
