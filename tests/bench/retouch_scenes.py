"""Pictures to retouch, with their right answers. All are 8-bit, in OpenCV's order of colours."""

import cv2
import numpy as np

from photographs import SMALL


def small(name):
    return cv2.imread(str(SMALL[0].parent / name))


def noisy(picture, random, deviation):
    return np.uint8(np.clip(np.round(picture + deviation * random.standard_normal(picture.shape)), 0, 255))


def as_jpeg(picture, quality):
    return cv2.imdecode(cv2.imencode(".jpg", picture, [cv2.IMWRITE_JPEG_QUALITY, quality])[1], cv2.IMREAD_COLOR)


def grain(random, shape, deviation):
    values = cv2.GaussianBlur(random.standard_normal(shape), (0, 0), deviation)
    return values / values.std()


def drawn(shade, side, angle=0.0, slant=0.0):
    """`shade` gives the colours at coordinates of the plane, which is turned and seen at a slant."""
    y, x = (np.mgrid[: 2 * side, : 2 * side] + 0.5) / 2 - side / 2
    place = (x + 1j * y) / (1 + slant * (x + 0.5 * y) / side) * np.exp(-1j * np.radians(angle))
    return cv2.resize(np.float32(shade(place.real, place.imag)), (side, side), interpolation=cv2.INTER_AREA)


def bricks(random, side=640, **view):
    """In running bond, each of its own shade. The steps are (31, 23) and (-31, 23)."""
    shades = random.normal(1, 0.07, (64, 64))

    def shade(x, y):
        row = np.floor(y / 23)
        along = x / 62 + row / 2
        mortar = (y / 23 - row < 0.16) | (along % 1 < 0.06)
        brick = shades[np.int32(row) % 64, np.int32(np.floor(along)) % 64][..., None] * (60, 85, 165)
        return np.where(mortar[..., None], (185, 190, 190), brick)

    return noisy(drawn(shade, side, **view) * (1 + 0.06 * grain(random, (side, side), 1.2))[..., None], random, 2)


def fence(random, side=640, **view):
    """Chain link before blurred leaves. The steps are (19, 19) and (-19, 19)."""
    wires = drawn(lambda x, y: ((x + y) / 38 % 1 < 0.1) | ((x - y) / 38 % 1 < 0.1), side, **view)[..., None]
    leaves = (1 + 0.15 * grain(random, (side, side), 7))[..., None] * (50, 110, 70)
    return noisy(leaves * (1 - wires) + 205 * wires, random, 2)


def cloth(random, side=640, **view):
    """Gingham over a weave. The steps are (41.3, 0) and (0, 41.3)."""

    def shade(x, y):
        dye = np.float32(x / 41.3 % 1 < 0.5) + (y / 41.3 % 1 < 0.5)
        weave = 1 + 0.08 * np.sin(x * 2 * np.pi / 4.13) * np.sin(y * 2 * np.pi / 4.13)
        return ((225, 225, 225) - dye[..., None] * (30, 70, 85)) * weave[..., None]

    return noisy(drawn(shade, side, **view) * (1 + 0.03 * grain(random, (side, side), 1))[..., None], random, 2)


def side_lit(picture):
    y, x = np.mgrid[: picture.shape[0], : picture.shape[1]] / np.reshape(picture.shape[:2], (2, 1, 1)) - 0.5
    return np.uint8(picture * (0.8 + 0.35 * x - 0.3 * (x * x + y * y))[..., None])


def badge(side):
    """With alpha."""
    picture, middle = np.zeros((side, side, 4), np.uint8), (side // 2, side // 2)
    cv2.circle(picture, middle, side // 2 - 1, (20, 200, 250, 255), -1)
    cv2.circle(picture, middle, side // 2 - 4, (150, 30, 30, 255), 2)
    cv2.putText(picture, "R", (side // 4, side * 3 // 4), cv2.FONT_HERSHEY_DUPLEX, side / 42, (30, 30, 200, 255), 2)
    return picture


def pasted_on(picture, thing, count, random):
    """The picture with copies that do not touch, and their corners."""
    result, corners, side = picture.copy(), [], len(thing)
    while len(corners) < count:
        x, y = (int(random.integers(0, length - side)) for length in picture.shape[1::-1])
        if all(max(abs(x - other), abs(y - above)) > side + 4 for other, above in corners):
            corners.append((x, y))
            np.copyto(result[y : y + side, x : x + side], thing[..., :3], where=thing[..., 3:] > 0)
    return result, corners


def edited_elsewhere(picture, random, scale):
    """As another tool gives it back: with a new thing, smaller, shifted unevenly, in other colours, as a JPEG.

    Returns that, the edit at full size, and the mask of the new thing.
    """
    height, width = picture.shape[:2]
    mask = np.zeros((height, width), np.uint8)
    middle = np.int32(random.uniform(0.3, 0.7, 2) * (width, height))
    cv2.ellipse(mask, middle, (width // 14, height // 16), random.uniform(0, 180), 0, 360, 1, -1)
    thing = cv2.resize(small(("astronaut.png", "coffee.png", "chelsea.png")[random.integers(3)]), (width, height))
    edit = np.where(mask[..., None], thing[::-1], picture)
    y, x = np.float32(np.mgrid[:height, :width])
    dx, dy = (
        np.float32(cv2.resize(random.normal(0, width / 700, (4, 4)), (width, height), interpolation=cv2.INTER_CUBIC))
        for _ in "xy"
    )
    moved = cv2.remap(edit, x + dx + 3.3, y + dy - 2.1, cv2.INTER_CUBIC, borderMode=cv2.BORDER_REFLECT)
    values = cv2.resize(moved, None, fx=scale, fy=scale, interpolation=cv2.INTER_AREA) / 255
    grey = values.mean(2, keepdims=True)
    values = np.clip(grey + random.uniform(0.8, 1.2) * (values - grey), 0, 1) ** random.uniform(0.85, 1.15, 3)
    return as_jpeg(np.uint8(np.clip(values * random.uniform(235, 255, 3) + 3, 0, 255)), 80), edit, mask > 0


def dusty_sky(random, count=12):
    """Spots that darken by 2 to 5 %, under thin clouds. Returns it and their middles."""
    y, x = np.mgrid[:800, :1200]
    sky = (0.65 + 0.3 * y / 800 + 0.1 * x / 1200 + 0.03 * grain(random, x.shape, 45))[..., None] * (235, 190, 150)
    middles = [
        (100 + 200 * (index % 6), 200 + 400 * (index // 6)) + random.integers(-50, 50, 2) for index in range(count)
    ]
    for left, top in middles:
        sky *= (
            1
            - random.uniform(0.02, 0.05)
            * np.exp(-((np.hypot(x - left, y - top) / random.uniform(9, 11)) ** 4))[..., None]
        )
    return as_jpeg(noisy(sky, random, 2.5), 92), middles
