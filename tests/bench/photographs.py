"""Real photographs, and what a camera does to them."""

import os
from functools import cache
from pathlib import Path

import cv2
import numpy as np
import skimage

# From Debian's mate-backgrounds and python3-skimage, or from copies of their `nature` and `data` folders.
COPIES = os.environ.get("CORRELATE_PHOTOGRAPHS")
LARGE = sorted(Path(COPIES or "/usr/share/backgrounds/mate", "nature").glob("*.jpg"))
SMALL = [
    Path(COPIES or Path(skimage.__file__).parent, "data", name)
    for name in [
        "astronaut.png",
        "brick.png",
        "camera.png",
        "chelsea.png",
        "coffee.png",
        "grass.png",
        "gravel.png",
        "hubble_deep_field.jpg",
        "ihc.png",
        "motorcycle_left.png",
        "retina.jpg",
        "rocket.jpg",
    ]
]
GAMMA = 2.2


@cache
def photograph(path, colour=False):
    return cv2.imread(str(path), cv2.IMREAD_COLOR if colour else cv2.IMREAD_GRAYSCALE).astype(np.float32) / 255


def exposed(picture, random, stops, noise):
    """In 8 bits, with the highlights clipped."""
    brighter = picture * np.float32(2 ** (stops / GAMMA))
    return np.round(255 * np.clip(brighter + noise * random.standard_normal(picture.shape, np.float32), 0, 1)).astype(
        np.uint8
    )


def similarity(angle, scale, origin, target):
    """The 2 × 3 matrix that turns clockwise and scales about `origin`, and takes it to `target`."""
    turn = scale * np.exp(1j * np.radians(angle))
    shift = target - turn * origin
    return np.array([[turn.real, -turn.imag, shift.real], [turn.imag, turn.real, shift.imag]])


def centre(array):
    return complex(array.shape[1] - 1, array.shape[0] - 1) / 2
