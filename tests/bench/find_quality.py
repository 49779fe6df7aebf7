#!/usr/bin/python3
"""Plants turned, resized and brightened copies in photographs, and counts how many Find gets right."""

import argparse
import time

import cv2
import numpy as np

from library import Library
from photographs import LARGE, SMALL, centre, photograph, similarity

SIDE, LARGEST = 64, 1.5
# What is looked for: a photograph, and the corner of the part that is shrunk to SIDE from twice that.
THINGS = [("astronaut", 160, 50), ("chelsea", 110, 60), ("motorcycle_left", 330, 180), ("coffee", 300, 200)]


def planted(picture, thing, alpha, count, random):
    """Returns the scene and the true rows of `x y angle scale`."""
    scene, pitch, rows = picture.copy(), int(SIDE * LARGEST * 1.5), []
    slots = [(x, y) for y in range(0, scene.shape[0] - pitch, pitch) for x in range(0, scene.shape[1] - pitch, pitch)]
    for x, y in random.permutation(slots)[:count]:
        slot, angle, scale = (
            scene[y : y + pitch, x : x + pitch],
            random.uniform(-180, 180),
            LARGEST ** random.uniform(-1, 1),
        )
        middle = centre(slot) + complex(*random.uniform(-2, 2, 2))
        # Drawn four times as large and averaged down, so that no interpolation of ours is in the answer.
        matrix = similarity(angle, 2 * scale, centre(thing), 4 * middle + (1.5 + 1.5j))
        toned = thing * random.uniform(0.5, 1) + random.uniform(-0.05, 0.15)
        large = cv2.warpAffine(np.dstack([toned * alpha[..., None], alpha]), matrix, (4 * pitch, 4 * pitch))
        copy = cv2.resize(large, (pitch, pitch), interpolation=cv2.INTER_AREA)
        slot[:] = copy[..., :3] + (1 - copy[..., 3:]) * slot
        rows.append((x + middle.real - (SIDE - 1) / 2, y + middle.imag - (SIDE - 1) / 2, angle, scale))
    noisy = scene + 0.02 * random.standard_normal(scene.shape, np.float32)
    return np.round(255 * np.clip(noisy, 0, 1)).astype(np.uint8), np.array(rows)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("build", help="the meson build folder")
    parser.add_argument("--device", default="auto")
    parser.add_argument("--seed", type=int, default=0)
    options = parser.parse_args()
    if not LARGE:
        parser.error("install Debian's mate-backgrounds, which has the photographs")
    library, random = Library(options.build, options.device), np.random.default_rng(options.seed)
    errors, false, each = [], 0, 25
    for index, path in enumerate(random.permutation(LARGE)[:8]):
        name, x, y = THINGS[index % 4]
        thing = photograph(next(p for p in SMALL if p.stem == name), True)[y : y + 2 * SIDE, x : x + 2 * SIDE]
        # Half of the patterns are discs.
        radii = np.hypot(*(np.mgrid[: 2 * SIDE, : 2 * SIDE] - SIDE + 0.5))
        alpha = np.float32(radii < (SIDE if index >= 4 else 2 * SIDE))
        scene, truth = planted(photograph(path, True), thing, alpha, each, random)
        pattern = cv2.resize(np.dstack([thing, alpha]), (SIDE, SIDE), interpolation=cv2.INTER_AREA)
        start = time.perf_counter()
        rows = library.find(scene, pattern, max_angle=180, max_scale=LARGEST)
        print(f"{name} in {path.stem}: {len(rows)} matches for {each} copies, in {time.perf_counter() - start:.1f} s")
        for missed in (copy for copy in truth if not np.any(np.hypot(*(rows[:, :2] - copy[:2]).T) < 2)):
            print("  missed", missed.round(2))
        for row in rows:
            nearest = truth[np.hypot(*(truth[:, :2] - row[:2]).T).argmin()]
            error = (
                np.hypot(*(nearest[:2] - row[:2])),
                abs((row[2] - nearest[2] + 180) % 360 - 180),
                abs(row[3] / nearest[3] - 1),
            )
            if error[0] < 2 and error[1] < 5:
                errors.append(error)
            else:
                false += 1
    worst = np.max(errors, axis=0)
    print(f"{len(errors)} of {8 * each} found, {false} false; worst {worst[0]:.2f} px, {worst[1]:.2f}°, {worst[2]:.2%}")


if __name__ == "__main__":
    main()
