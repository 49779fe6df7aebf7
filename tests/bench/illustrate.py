#!/usr/bin/python3
"""Makes the pictures of the pages on merging, stitching and retouching: illustrate.py BUILD FOLDER"""

import subprocess
import sys
import tempfile
from pathlib import Path

import cv2
import numpy as np

import retouch_scenes as scenes
from library import Library
from merge_scenes import in_eight_bits, near_object, picture
from photographs import GAMMA

sys.path.append(str(Path(__file__).parents[1] / "gimp"))
from spheres import Camera, room  # noqa: E402

RANDOM = np.random.default_rng(0)


def shaken(frame, angle, move=(0, 0), centre=(320, 240)):
    matrix = cv2.getRotationMatrix2D(centre, angle, 1) + np.c_[np.zeros((2, 2)), move]
    return cv2.warpAffine(frame, matrix, frame.shape[1::-1], flags=cv2.INTER_LANCZOS4, borderMode=cv2.BORDER_REFLECT)


def by_hand(frames, noise=0.003):
    moved = [shaken(frame, RANDOM.uniform(-1, 1), RANDOM.uniform(-8, 8, 2)) for frame in frames[1:]]
    return [in_eight_bits(frame, RANDOM, noise) for frame in (frames[0], *moved)]


def with_balloon(frame, x):
    frame = cv2.line(frame.copy(), (x, 200), (x + 12, 330), (0.9, 0.9, 0.9), 2)
    return cv2.ellipse(frame, (x, 160), (42, 52), 0, 0, 360, (0.85, 0.1, 0.1), -1)


def jobs():
    """The method, the motion, the frames, and the two of them that are shown."""
    cat, cup, rocket, pilot, sky = map(picture, ("chelsea", "coffee", "rocket", "astronaut", "hubble_deep_field"))
    yield "focus", "auto", by_hand(near_object(cup, cat, 4, 9)[1]), (0, 3)
    light = cup**GAMMA * np.geomspace(0.12, 8, 640, dtype=np.float32)[:, None]
    yield "exposure", "auto", by_hand([(light * 2**stops) ** (1 / GAMMA) for stops in (0, -2.5, 2.5)]), (1, 2)
    yield "mean", "auto", by_hand([pilot] * 16, 0.12), (0, 1)
    yield "clean", "auto", by_hand([with_balloon(rocket, x) for x in (90, 200, 330, 450, 560)]), (0, 2)
    yield "lighten", "none", [in_eight_bits(shaken(sky**2, step / 5, centre=(200, 150))) for step in range(70)], (0, 69)
    yield "seams", "auto", [in_eight_bits(part) for part in (cat[:, :380], 0.8 * cat[:, 260:])], (0, 1)


def full_turn():
    walls = (
        "coffee.png",
        "astronaut.png",
        "chelsea.png",
        "rocket.jpg",
        "hubble_deep_field.jpg",
        "hubble_deep_field.jpg",
    )
    scene, camera, random = room(700, walls, 12), Camera((420, 560), 340, -0.05, 0.25), np.random.default_rng(3)
    return [camera.view(scene, (yaw, *random.normal(0, 2, 2)), random.uniform(0.9, 1.2)) for yaw in range(0, 360, 40)]


def illustrate_stitch(build, folder):
    frames = [frame[..., ::-1] for frame in full_turn()]
    with tempfile.TemporaryDirectory() as scratch:
        for number, frame in enumerate(frames):
            cv2.imwrite(f"{scratch}/{number}.png", frame)
        words = ["stitch", "--canvas", "common", "--save", f"{scratch}/turn.png", scratch]
        subprocess.run([f"{build}/plugin/command/gimp-correlate", *words], check=True, capture_output=True)
        rows = [np.hstack([np.pad(frame, ((0, 30), (8, 8), (0, 0)), constant_values=255) for frame in frames])]
        rows.append(cv2.imread(f"{scratch}/turn.png"))
    small = [cv2.resize(row, (1000, 1000 * len(row) // row.shape[1]), interpolation=cv2.INTER_AREA) for row in rows]
    cv2.imwrite(f"{folder}/stitch-turn.jpg", np.vstack(small), [cv2.IMWRITE_JPEG_QUALITY, 86])


def illustrate_retouching(build, folder):
    random = np.random.default_rng(5)

    def retouched(verb, picture, *words, **others):
        with tempfile.TemporaryDirectory() as scratch:
            for name, pixels in {"picture": picture, **others}.items():
                cv2.imwrite(f"{scratch}/{name}.png", pixels)
            words += tuple(word for name in others for word in (f"--{name}", f"{scratch}/{name}.png"))
            words = [verb, *words, "--save", f"{scratch}/result.png", f"{scratch}/picture.png"]
            subprocess.run([f"{build}/plugin/command/gimp-correlate", *words], check=True, capture_output=True)
            return cv2.imread(f"{scratch}/result.png")

    def keep(name, *rows):
        framed = [
            np.hstack([np.pad(one, ((4, 4), (4, 4), (0, 0)), constant_values=255) for one in row]) for row in rows
        ]
        whole = np.vstack(framed)
        small = cv2.resize(whole, (1000, 1000 * len(whole) // whole.shape[1]), interpolation=cv2.INTER_AREA)
        cv2.imwrite(f"{folder}/{name}.jpg", small, [cv2.IMWRITE_JPEG_QUALITY, 86])

    badge, wall = scenes.badge(56), scenes.small("brick.png")
    tagged = scenes.side_lit(scenes.pasted_on(wall, badge, 7, random)[0])
    cat = np.dstack(
        [cv2.resize(scenes.small("chelsea.png")[:, 80:380], (56, 56), interpolation=cv2.INTER_AREA), badge[..., 3]]
    )
    keep(
        "replace",
        [
            tagged,
            retouched("replace", tagged, pattern=badge),
            retouched("replace", tagged, pattern=badge, replacement=cat),
        ],
    )

    original = scenes.small("rocket.jpg")
    edit = np.uint8(255 * with_balloon(original[..., ::-1] / 255, 470)[..., ::-1] ** (1.15, 1, 0.85))
    source = scenes.as_jpeg(cv2.resize(edit[9:, 14:], None, fx=0.6, fy=0.6, interpolation=cv2.INTER_AREA), 80)
    beside = np.full_like(original, 255)
    beside[: len(source), : source.shape[1]] = source
    keep("graft", [original, beside, retouched("graft", original, "--area", "changes", source=source)])

    rows = []
    for texture in (scenes.side_lit(wall), scenes.side_lit(scenes.small("gravel.png"))):
        tile = retouched("tile", texture)
        rows += [
            texture,
            cv2.resize(
                np.tile(tile, (3, 3, 1))[: 3 * min(tile.shape[:2]), : 3 * min(tile.shape[:2])],
                (512, 512),
                interpolation=cv2.INTER_AREA,
            ),
        ]
    keep("tile", rows)


def main(build, folder):
    illustrate_retouching(build, folder)
    illustrate_stitch(build, folder)
    library = Library(build, "built-in")
    for method, motion, frames, shown in jobs():
        result = library.merge(frames, method, motion, area=(0, 0, 640, 480))[..., :3]
        gap = np.full((480, 12, 3), 255, np.uint8)
        row = np.hstack([frames[shown[0]], gap, frames[shown[1]], gap, gap, result])[..., ::-1]
        small = cv2.resize(row, None, fx=0.4, fy=0.4, interpolation=cv2.INTER_AREA)
        cv2.imwrite(f"{folder}/merge-{method}.jpg", small, [cv2.IMWRITE_JPEG_QUALITY, 86])


if __name__ == "__main__":
    main(*sys.argv[1:])
