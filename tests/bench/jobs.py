"""The benchmark's jobs and their arrays."""

from dataclasses import dataclass, field

import cv2
import numpy as np


def landscape(width, height, seed):
    """Detail at every scale, with the falling spectrum of a photograph, in 0..1."""
    random = np.random.default_rng(seed)
    picture = random.random((height, width), np.float32)
    for octave in range(1, 10):
        coarse = random.random(((height >> octave) + 2, (width >> octave) + 2), np.float32)
        picture += cv2.resize(coarse, (width, height), interpolation=cv2.INTER_LINEAR) * np.float32(1.3**octave)
    return cv2.normalize(picture, None, 0, 1, cv2.NORM_MINMAX)


@dataclass
class Job:
    title: str
    scene: np.ndarray
    pattern: np.ndarray
    settings: dict = field(default_factory=dict)
    alpha: np.ndarray | None = None
    shift: tuple | None = None


def two_layers(method="auto"):
    settings = {"measure": "raw", "extent": "corner", "method": method}
    return Job(f"2048² with 2048², raw, {method}", landscape(2048, 2048, 1), landscape(2048, 2048, 2), settings)


def search(side, width=6000, height=4000):
    scene = landscape(width, height, 3)
    pattern = scene[1500 : 1500 + side, 2500 : 2500 + side].copy()
    return Job(f"{side}² in {width}×{height}", scene, pattern, {"measure": "normalized", "extent": "valid"})


def masked_search():
    job = search(256)
    job.title = "256² with alpha in 6000×4000"
    y, x = np.mgrid[:256, :256]
    job.alpha = (np.hypot(x - 127.5, y - 127.5) < 120).astype(np.float32)
    return job


def phase():
    world = landscape(6300, 4200, 4)
    settings = {"measure": "phase", "extent": "same"}
    scene, pattern = world[:4000, :6000].copy(), world[77:4077, 123:6123].copy()
    return Job("phase, two 6000×4000", scene, pattern, settings, shift=(123, 77))


JOBS = {
    "layers": two_layers,
    "search": lambda: search(256),
    "small": lambda: search(16),
    "alpha": masked_search,
    "phase": phase,
    "direct": lambda: two_layers("direct"),
}
