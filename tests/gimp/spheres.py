"""Views of a known scene that lies all around the camera."""

from dataclasses import dataclass

import cv2
import numpy as np

from pictures import photograph

WALLS = ("coffee.png", "astronaut.png", "chelsea.png", "motorcycle_left.png", "ihc.png", "hubble_deep_field.jpg")


def rotation(yaw, pitch, roll):
    """From a camera's rays to the world's: x to the right, y down, z ahead."""
    y, x, z = (cv2.Rodrigues(np.radians(axis))[0] for axis in ([0.0, yaw, 0], [pitch, 0.0, 0], [0.0, 0, roll]))
    return y @ x @ z


def degrees_apart(one, other):
    return np.degrees(np.linalg.norm(cv2.Rodrigues(one.T @ other)[0]))


def room(side=900, walls=WALLS, grain=45):
    """A function from rays to colours: a cube with a photograph on each face, and some grain on all."""
    grain = cv2.GaussianBlur(np.random.default_rng(0).normal(0, grain, (side, 6 * side)), (0, 0), 2)[..., None]
    faces = [cv2.resize(photograph(name), (side, side), interpolation=cv2.INTER_CUBIC) for name in walls]
    strip = np.float32(np.hstack(faces) * 0.7 + 40 + grain)

    def colours(rays):
        x, y, z = np.moveaxis(rays, -1, 0)
        axis = np.abs(rays).argmax(-1)
        depth = np.choose(axis, (x, y, z))
        across, down = (np.choose(axis, choices) / np.abs(depth) for choices in ((z, x, x), (y, z, y)))
        face = np.choose(2 * axis + (depth > 0), (0, 1, 4, 5, 2, 3))
        place = ((across + 1) * (side - 4) / 2 + 1.5 + face * side, (down + 1) * (side - 4) / 2 + 1.5)
        return cv2.remap(strip, *map(np.float32, place), cv2.INTER_CUBIC)

    return colours


@dataclass
class Camera:
    size: tuple = (480, 360)
    focal: float = 420
    distortion: float = 0  # Brown's first coefficient, for distances in halves of the diagonal
    vignetting: float = 0
    noise: float = 0

    def view(self, scene, angles, gain=1, seed=0):
        width, height = self.size
        points = np.dstack(np.meshgrid(np.arange(width) + 0.5 - width / 2, np.arange(height) + 0.5 - height / 2))
        squares = (points**2).sum(-1, keepdims=True) / (width**2 + height**2) * 4
        factor = np.ones_like(squares)
        for _ in range(12):
            factor = 1 / (1 + self.distortion * squares * factor**2)
        rays = np.dstack([points * factor, np.full((height, width), self.focal)]) @ rotation(*angles).T
        pixels = scene(rays) * gain * (1 - self.vignetting * squares)
        return np.uint8(
            np.clip(pixels + np.random.default_rng(seed).normal(0, self.noise, pixels.shape), 0, 255).round()
        )


def equirectangular(scene, width, turn):
    longitude, latitude = np.meshgrid(*((np.arange(n) + 0.5 - n / 2) * 2 * np.pi / width for n in (width, width // 2)))
    rays = np.dstack([np.sin(longitude) * np.cos(latitude), np.sin(latitude), np.cos(longitude) * np.cos(latitude)])
    return scene(rays @ turn.T)
