"""A usual job for each filter, made of one photograph at any size."""

from dataclasses import dataclass, field
from pathlib import Path

import cv2
import numpy as np

from retouch_scenes import badge, pasted_on

# From Debian's lomiri-wallpapers-16.04.
PHOTOGRAPH = Path("/usr/share/backgrounds/picosdeeuropa_by_Aitzol_Berasategi.jpg")
SIZES = {1: (1224, 816), 24: (6000, 4000)}


@dataclass
class Job:
    layers: list  # 8-bit, in OpenCV's order of colours, the lowest first
    second: str = ""  # the argument that takes the second layer, unless all are frames
    options: dict = field(default_factory=dict)
    selection: tuple = ()


class Camera:
    """Takes noisy frames of a photograph, from one place."""

    def __init__(self, path, size):
        self.size, self.random = size, np.random.default_rng(0)
        cv2.setRNGSeed(0)
        photograph = cv2.imread(str(path))
        assert photograph is not None, "install lomiri-wallpapers-16.04, or name another photograph"
        scale = min(1.3 * max(np.divide(size, photograph.shape[1::-1])), 1)
        self.photograph = cv2.resize(photograph, None, fx=scale, fy=scale, interpolation=cv2.INTER_AREA)

    def frame(self, degrees=(0, 0, 0), share=0.9, stops=0, noise=2):
        """Turned about the three axes, and showing this share of the photograph's width or height."""

        def lens(focal, size):
            return np.array([(focal, 0, size[0] / 2), (0, focal, size[1] / 2), (0, 0, 1)])

        whole, focal = self.photograph.shape[1::-1], 1.4 * self.size[0]
        turn = cv2.Rodrigues(np.radians(degrees, dtype=float))[0]
        matrix = (
            lens(focal * share * min(np.divide(whole, self.size)), whole) @ turn @ np.linalg.inv(lens(focal, self.size))
        )
        flags = cv2.INTER_CUBIC | cv2.WARP_INVERSE_MAP
        view = cv2.warpPerspective(self.photograph, matrix, self.size, flags=flags, borderMode=cv2.BORDER_REFLECT)
        grain = cv2.randn(np.empty_like(view), (128,) * 3, (noise,) * 3)
        return cv2.addWeighted(view, 2 ** (stops / 2.2), grain, 1, -128)

    def by_hand(self, stops=0, noise=2):
        return self.frame(self.random.uniform(-0.4, 0.4, 3), stops=stops, noise=noise)

    def with_crop(self, side):
        """A frame, and the most varied of some squares in it."""
        scene = self.frame()
        corners = self.random.integers(0, np.subtract(self.size, side), (9, 2))
        crops = (scene[y : y + side, x : x + side].copy() for x, y in corners)
        return [scene, max(crops, key=lambda crop: crop[..., 1].std())]


def bracket(camera, stops):
    return Job([camera.by_hand(one) for one in stops], options={"method": "exposure"})


def graft(camera):
    width, height = camera.size
    area = (width * 2 // 5, height // 2, width // 12, height // 7)
    return Job([camera.frame(), camera.by_hand(-0.3)], "source", selection=area)


def replace(camera):
    thing = badge(max(camera.size[0] // 94, 32))
    return Job([pasted_on(camera.frame(), thing, 20, camera.random)[0], thing], "pattern")


def many_copies(camera):
    scene, thing = camera.with_crop(camera.size[0] // 94)
    return Job([pasted_on(scene, cv2.cvtColor(thing, cv2.COLOR_BGR2BGRA), 999, camera.random)[0], thing], "pattern")


def grey_map(camera, size, side):
    scene = camera.frame()[: size[1], : size[0], 1:2]
    layers = [scene.copy(), scene[99 : 99 + side, 99 : 99 + side].copy()]
    return Job(layers, "pattern", {"extent": "valid", "output": "gray"})


# Each name begins with the filter's.
FURTHER_JOBS = {
    "map-tiny": lambda camera: grey_map(camera, (512, 512), 64),
    "map-gray": lambda camera: grey_map(camera, camera.size, 256),
    "find-resized": lambda camera: Job(camera.with_crop(64), "pattern", {"max_angle": 180, "max_scale": 2}),
    "find-turned": lambda camera: Job(camera.with_crop(64), "pattern", {"max_angle": 180}),
    "find-small": lambda camera: Job(camera.with_crop(20), "pattern", {"max_angle": 180}),
    "find-many": many_copies,
    "align-noisy": lambda camera: Job([camera.by_hand(noise=30) for _ in range(2)], options={"motion": "auto"}),
    "merge-five": lambda camera: bracket(camera, (0, -1, 1, -2, 2)),
}
JOBS = {
    "map": lambda camera: Job(camera.with_crop(max(camera.size[0] // 750, 2) * 32), "pattern"),
    "find": lambda camera: Job(camera.with_crop(64), "pattern"),
    "align": lambda camera: Job([camera.by_hand() for _ in range(3)], options={"motion": "auto"}),
    "merge": lambda camera: bracket(camera, (0, -2, 2)),
    "stitch": lambda camera: Job([camera.frame((1, yaw, 0), share=0.36) for yaw in (-25, 0, 25)]),
    "replace": replace,
    "graft": graft,
    "tile": lambda camera: Job([camera.frame()]),
}
