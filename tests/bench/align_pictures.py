"""Real pictures from other projects, in the folder that CORRELATE_TEST_IMAGES names, with the answers in its cases.json."""

import json
import os
from dataclasses import dataclass
from functools import cache, partial
from pathlib import Path

import cv2
import numpy as np

from align_kinds import Case, shift, square
from align_peers import sift_misfit
from photographs import centre, similarity

FOLDER = Path(os.environ.get("CORRELATE_TEST_IMAGES", "none"))


@dataclass
class Photographs(Case):
    """No transform is exact, so the measure is the median distance between SIFT's matches after aligning."""

    def errors(self, matrices):
        median = sift_misfit(*self.frames, matrices[0])[0]
        return [(median / self.tolerance, median / 3)]


def answer(name):
    return next(case for case in json.loads((FOLDER / "cases.json").read_text())["cases"] if case["name"] == name)[
        "answer"
    ]


@cache
def read(name):
    pixels = cv2.imread(str(FOLDER / name), cv2.IMREAD_UNCHANGED)
    return pixels if pixels.ndim == 2 else pixels[..., [2, 1, 0, 3][: pixels.shape[2]]]


def pair(folder, names, motion, truth, tolerance, kind=Case, **options):
    return kind([read(f"{folder}/{name}") for name in names], motion, [truth], tolerance, options)


def posed(folder, names, motion, row, tolerance):
    middle, move = centre(read(f"{folder}/{names[1]}")), complex(*row.get("centre_shift", row.get("offset")))
    truth = square(similarity(row.get("angle_cw_deg", 0), row.get("scale", 1), middle, middle + move))
    return pair(folder, names, motion, truth, tolerance)


def masked(name, motion, offset):
    frames = [read(f"padfield-masked/{side}{name}.png") for side in ("Original", "Transformed")]
    return Case([np.dstack([frame, (frame > 0) * np.uint8(255)]) for frame in frames], motion, [shift(*offset)], 0)


def mist_tiles(motion):
    places = answer("mist-tiles")["absolute"]
    frames = [read(f"mist-tiles/ImageName_t01_{name}.tif") for name in places]
    return Case(frames, motion, [shift(*at) for at in places.values()][1:], 0, {"mosaic": True, "min_overlap": 0.01})


def cases():
    """Each name, with the function that makes its case."""
    for motion in ("shift", "auto"):
        for name, offset in answer("padfield-masked")["offset"].items():
            yield f"padfield {name} {motion}", partial(masked, name, motion, offset)
        for key, offset in answer("night-bracket")["offset"].items():
            yield (
                f"night {key} {motion}",
                partial(pair, "night-bracket", key.split("->")[::-1], motion, shift(*offset), 0.3),
            )
        yield f"mist-tiles {motion}", partial(mist_tiles, motion)
    for motion in ("similarity", "auto"):
        for name, row in answer("pcb-focus-stack").items():
            yield f"{name} {motion}", partial(posed, "pcb-focus-stack", ("pcb_004.jpg", name), motion, row, 1.5)
        for name, row in answer("itk-brain-rot-scale").items():
            names = [f"BrainProtonDensitySlice{part}.png" for part in ("Border20", name)]
            yield f"brain {name} {motion}", partial(posed, "itk-brain-rot-scale", names, motion, row, 0.5)
    for motion in ("perspective", "auto"):
        for name, row in answer("oxford").items():
            yield (
                f"{name} {motion}",
                partial(pair, "oxford", (name[:-5] + "1.jpg", name), motion, square(row["matrix"]), 2),
            )
        for folder, key, *names in (
            ("handheld-bracket", "6.jpeg", "4.jpeg", "6.jpeg"),
            ("handheld-bracket", "7.jpeg", "4.jpeg", "7.jpeg"),
            ("handheld-bracket", "flash-2.jpeg", "flash-1.jpeg", "flash-2.jpeg"),
            ("folded-map", "budapest2->1", "budapest1.jpg", "budapest2.jpg"),
            ("folded-map", "budapest3->2", "budapest2.jpg", "budapest3.jpg"),
            ("weir", "weir_2->1", "weir_1.jpg", "weir_2.jpg"),
        ):
            median = answer(folder)["left_by_a_SIFT_homography"][key][0]
            yield f"{folder} {key} {motion}", partial(pair, folder, names, motion, None, median, Photographs)
    for name, move, tolerance in (
        ("field-stop", (7, -4), 0.25),
        ("dust", (3, -2), 0.5),
        ("moon", (28, 10), 0.5),
        ("negative", (17, -9), 0.05),
    ):
        for motion in ("shift", "rigid", "auto"):
            for order, way in (((0, 1), 1), ((1, 0), -1)):
                names, truth = [f"{name}-{i}.png" for i in order], shift(*np.multiply(move, way))
                yield f"{names[1]} {motion}", partial(pair, "reported", names, motion, truth, tolerance)
    for name, scroll in (("clock", 420), ("video", 200)):
        for motion in ("vertical", "auto"):
            names = [f"{name}-{i}.png" for i in (0, 1)]
            yield f"{name} {motion}", partial(pair, "reported", names, motion, shift(0, scroll), 0, mosaic=True)
