"""Pictures for the tests, and the documented formulas in float64."""

import json
import os
import struct
from pathlib import Path

import cv2
import numpy as np
import pytest
import skimage
from PIL import ImageCms
from scipy.signal import correlate


def photograph(name):
    """One of those that scikit-image ships, as 8-bit grey or RGB."""
    pixels = cv2.imread(str(Path(skimage.__file__).parent / "data" / name), cv2.IMREAD_UNCHANGED)
    return pixels if pixels.ndim == 2 else pixels[..., 2::-1].copy()


def shared_image(name):
    if "CORRELATE_TEST_IMAGES" not in os.environ:
        pytest.skip("CORRELATE_TEST_IMAGES is not set")
    return Path(os.environ["CORRELATE_TEST_IMAGES"]) / name


def shared_answer(case):
    return next(
        entry["answer"]
        for entry in json.loads(shared_image("cases.json").read_text())["cases"]
        if entry["name"] == case
    )


def shared_pixels(name):
    return read(shared_image(name))


def read(path):
    pixels = cv2.imread(str(path), cv2.IMREAD_UNCHANGED)
    return pixels if pixels.ndim == 2 else pixels[..., [2, 1, 0, 3][: pixels.shape[2]]]


def turned(pixels, angle, scale=1, move=(0, 0)):
    """The view that aligns with `pixels` by this row of a result."""
    size = pixels.shape[1::-1]
    matrix = cv2.getRotationMatrix2D(((size[0] - 1) / 2, (size[1] - 1) / 2), -angle, scale)
    matrix[:, 2] += move
    return cv2.warpAffine(pixels, matrix, size, flags=cv2.INTER_LANCZOS4 | cv2.WARP_INVERSE_MAP)


# Between pixel corners, as GIMP counts them.
KEYSTONE = np.array([(1.03, 0.04, -6.5), (-0.02, 0.96, 4.2), (2e-4, -1.5e-4, 1)])


def tilted(pixels, matrix):
    """The view that `matrix` aligns with `pixels`."""
    to_corners = np.array([(1, 0, 0.5), (0, 1, 0.5), (0, 0, 1)])
    between_centres = np.linalg.inv(to_corners) @ matrix @ to_corners
    flags = cv2.INTER_LANCZOS4 | cv2.WARP_INVERSE_MAP
    return cv2.warpPerspective(pixels, between_centres, pixels.shape[1::-1], flags=flags, borderMode=cv2.BORDER_REFLECT)


def corners_apart(numbers, matrix, width, height):
    corners = np.float64([[(0, 0), (width, 0), (0, height), (width, height)]])
    found, truth = (cv2.perspectiveTransform(corners, np.reshape(one, (3, 3)))[0] for one in (numbers, matrix))
    return np.hypot(*(found - truth).T).max()


def values(pixels):
    return pixels.astype(float) / (np.iinfo(pixels.dtype).max if pixels.dtype.kind == "u" else 1)


def stored(numbers, sample_type):
    if np.dtype(sample_type).kind == "u":
        numbers = np.round(numbers * np.iinfo(sample_type).max)
    return numbers.astype(sample_type)


# From stored values to light.
CURVES = {
    "ProPhoto": lambda v: v**1.8,
    "Rec. 709": lambda v: np.where(v < 0.081, v / 4.5, ((v + 0.099) / 1.099) ** (1 / 0.45)),
    "L*": lambda v: np.where(v < 0.08, v / 9.033, ((v + 0.16) / 1.16) ** 3),
}


def profile_with(curve):
    """sRGB's ICC profile with another tone curve."""
    profile = bytearray(ImageCms.ImageCmsProfile(ImageCms.createProfile("sRGB")).tobytes())
    table = struct.pack(">4s4xI", b"curv", 1024) + stored(curve(np.linspace(0, 1, 1024)), ">u2").tobytes()
    for tag in (b"rTRC", b"gTRC", b"bTRC"):
        struct.pack_into(">2I", profile, profile.index(tag) + 4, len(profile), len(table))
    struct.pack_into(">I", profile, 0, len(profile) + len(table))
    return bytes(profile + table)


def luminance(pixels):
    return values(pixels) @ [0.2126, 0.7152, 0.0722]


def disc(height, width, feather=0.01):
    y, x = np.mgrid[:height, :width]
    return np.clip((min(height, width) / 2 - np.hypot(x - width // 2, y - height // 2)) / feather, 0, 1)


def full_map(scene, pattern, measure="normalized", scene_weights=None, pattern_weights=None):
    """The scores of grey layers at every placement, and each placement's overlap."""
    s = np.ones(scene.shape) if scene_weights is None else scene_weights
    p = np.ones(pattern.shape) if pattern_weights is None else pattern_weights

    def total(scene_power, pattern_power):
        return correlate(s * scene**scene_power, p * pattern**pattern_power, method="fft")

    overlap = np.round(correlate((s > 0) * 1.0, (p > 0) * 1.0, method="fft")) / min((s > 0).sum(), (p > 0).sum())
    with np.errstate(all="ignore"):
        if measure == "raw":
            return total(1, 1), overlap
        weight = total(0, 0)
        if measure == "difference":
            return 1 - np.sqrt(np.abs(total(2, 0) - 2 * total(1, 1) + total(0, 2)) / weight), overlap
        spreads = (total(2, 0) - total(1, 0) ** 2 / weight) * (total(0, 2) - total(0, 1) ** 2 / weight)
        return (total(1, 1) - total(1, 0) * total(0, 1) / weight) / np.sqrt(spreads), overlap


def scored(scores_and_overlap, min_overlap=0.5):
    scores, overlap = scores_and_overlap
    return np.where(overlap >= min_overlap, scores, 0)


def buttons_on_panels():
    """Five panels of other colours, and a transparent layer with ten equal buttons of 60 × 28 for them."""
    colours = np.uint8([(250, 250, 250), (20, 20, 30), (10, 40, 160), (255, 220, 90), (150, 150, 150)])
    ground, buttons = colours.repeat(100, 0)[None].repeat(150, 0), np.zeros((150, 500, 4), np.uint8)
    for x in range(20, 500, 100):
        for y in (20, 100):
            cv2.rectangle(buttons, (x, y), (x + 59, y + 27), (205, 175, 175, 255), -1)
            cv2.putText(
                buttons, "Save", (x + 8, y + 20), cv2.FONT_HERSHEY_SIMPLEX, 0.6, (60, 40, 40, 255), 1, cv2.LINE_AA
            )
    return ground, buttons
