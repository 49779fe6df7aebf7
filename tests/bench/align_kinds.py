"""Seeded cases for Align, cut from photographs or drawn, whose right answers are known."""

from dataclasses import dataclass, field
from functools import partial

import cv2
import numpy as np

from library import MOTIONS
from photographs import LARGE, SMALL, centre, exposed, photograph, similarity


@dataclass
class Case:
    """The first frame is the reference. Matrices take a frame's pixel centres to the reference's."""

    frames: list
    motion: str
    truths: list | None  # for the other frames; None if all must be skipped
    tolerance: float = 1  # in pixels
    options: dict = field(default_factory=dict)

    def errors(self, matrices):
        """As shares of the tolerance; 0 for an exact answer where there is none."""
        distances = [distance(*each, self.frames[0]) for each in zip(matrices, self.truths, self.frames[1:])]
        return [(value / max(self.tolerance, 1e-9), value) for value in distances]


def square(matrix):
    return np.vstack([matrix, (0, 0, 1)]) if len(matrix) == 2 else np.array(matrix, float)


def shift(dx, dy):
    return square([(1, 0, dx), (0, 1, dy)])


def mapped(matrix, points):
    return cv2.perspectiveTransform(np.float64(points).reshape(-1, 1, 2), matrix).reshape(-1, 2)


def distance(found, truth, moving, fixed):
    """The mean over the overlap, or all the frame if there is none, in pixels of whichever frame shows it smaller."""
    height, width = moving.shape[:2]
    points = np.stack(np.meshgrid(np.linspace(0, width - 1, 40), np.linspace(0, height - 1, 40)), -1).reshape(-1, 2)
    there = mapped(truth, points)
    inside = ((there >= 0) & (there < fixed.shape[1::-1])).all(axis=1)
    points, there = (points[inside], there[inside]) if inside.any() else (points, there)
    gaps = mapped(found, points) - there, mapped(np.linalg.inv(found), there) - points
    return min(np.hypot(*gap.T).mean() for gap in gaps)


def two_exposures(first, second, random):
    """Up to 3 stops apart, with noise of up to 2 % of the range."""
    stops, noise = random.uniform(-3, 3), random.uniform(0.002, 0.02)
    # As in a bracket, the brighter frame is at most a stop over the photograph.
    base = min(0, 1 - stops)
    return [exposed(first, random, base, noise), exposed(second, random, base + stops, noise)]


def shifted(random, motion="shift"):
    """Two crops, a whole number of pixels apart before both are reduced by averaging areas."""
    path = random.choice(LARGE + SMALL)
    picture, factor = photograph(path), int(random.integers(3, 6) if path in LARGE else 2)
    size = (np.array(picture.shape) * random.uniform(0.5, 0.7, 2)).astype(int) // factor
    corners = [random.integers(0, picture.shape - size * factor + 1) for _ in range(2)]
    while np.prod(1 - np.abs(corners[1] - corners[0]) / factor / size) < 0.25:
        corners[1] = (corners[0] + corners[1]) // 2
    crops = [picture[y : y + size[0] * factor, x : x + size[1] * factor] for y, x in corners]
    frames = [crop.reshape(size[0], factor, size[1], factor).mean(axis=(1, 3)) for crop in crops]
    dy, dx = (corners[1] - corners[0]) / factor
    return Case(two_exposures(*frames, random), motion, [shift(dx, dy)], 0.05)


def spoilt(random):
    """Tiles in colour that overlap by a quarter or more and share a vignette; one is blurred and up to 3 stops over."""
    picture = photograph(random.choice(LARGE), colour=True)[::2, ::2, ::-1]
    size = (np.array(picture.shape[:2]) * random.uniform(0.4, 0.6, 2)).astype(int)
    move = (size * random.uniform(0, 0.5, 2)).astype(int)
    top, left = random.integers(0, picture.shape[:2] - size - move + 1)
    y, x = (np.linspace(-1, 1, side, dtype=np.float32) ** 2 for side in size)
    vignette = (1 - random.uniform(0, 0.2) * (y[:, None] + x))[..., None]
    blurred = cv2.GaussianBlur(picture, (0, 0), random.uniform(0.1, 6))
    first, second = picture[top:, left:], blurred[top + move[0] :, left + move[1] :]
    frames = [
        exposed(source[: size[0], : size[1]] * vignette, random, stops, 0.005)
        for source, stops in ((first, 0), (second, random.uniform(-3, 3)))
    ]
    return Case(frames, "shift", [shift(move[1], move[0])])


def view(picture, size, matrix):
    """The frame of `size` that `matrix` lays on the picture, or None if it leaves it."""
    corners = mapped(matrix, [(x, y) for x in (0, size[0]) for y in (0, size[1])])
    inside = (corners >= 0).all() and (corners < picture.shape[::-1]).all()
    return (
        cv2.warpPerspective(picture, matrix, size, flags=cv2.WARP_INVERSE_MAP | cv2.INTER_LANCZOS4) if inside else None
    )


def two_views(random, size, truth_at, zoom=1):
    """Tries places in a photograph, and the truths that `truth_at` draws, until both frames fit."""
    picture = photograph(random.choice([path for path in LARGE if photograph(path).shape[1] > 2000]))
    while True:
        if (truth := truth_at()) is None:
            continue
        place = shift(*random.uniform(0, 1, 2) * picture.shape[::-1]) @ np.diag([zoom, zoom, 1])
        moving = view(picture, size, place @ truth)
        if moving is not None and (fixed := view(picture, size, place)) is not None:
            return fixed, moving, truth


def turned(random, scanner=False):
    """Frames of a megapixel: at any angle and scale and overlapping by half, or else slightly turned and by 15 %."""
    size, small = (1152, 872), np.ones((109, 144), np.float32)
    angle = random.uniform(-4, 4) if scanner else random.uniform(-180, 180)
    scale = 1 if scanner else 2 ** random.uniform(-1, 1)

    def truth_at():
        move, middle = complex(*random.uniform(-1, 1, 2) * size), complex(size[0] - 1, size[1] - 1) / 2
        laid = cv2.warpAffine(
            small, similarity(angle, scale, centre(small), centre(small) + move / 8), small.shape[::-1]
        )
        overlap = laid.mean() / min(1, scale**2)
        fits = 0.15 <= overlap < 0.25 if scanner else overlap >= 0.5
        return square(similarity(angle, scale, middle, middle + move)) if fits else None

    *frames, truth = two_views(random, size, truth_at, 1 / max(scale, 1))
    return Case(two_exposures(*frames, random), "rigid" if scanner else "similarity", [truth], 0.1)


def noisy_scan(random):
    """Slightly turned frames that overlap by 15 %, with 2 to 6 % more noise."""
    case = turned(random, scanner=True)
    frames = noisy([np.float32(frame) / 255 for frame in case.frames], random, random.uniform(0.02, 0.06))
    return Case(frames, case.motion, case.truths)


def corners_moved(random, size, share, count=4):
    """A homography that moves each corner by up to `share` of the frame; with three corners, an affine map."""
    corners = np.float32([(0, 0), (size[0], 0), (0, size[1]), size][:count])
    moved = np.float32(corners + random.uniform(-share, share, corners.shape) * size)
    return square((cv2.getPerspectiveTransform if count == 4 else cv2.getAffineTransform)(corners, moved))


def warped(random, motion):
    """Frames of half a megapixel whose corners are up to 15 % apart, within a stop and with 0.5 % of noise."""
    size = (800, 600)
    *frames, truth = two_views(random, size, lambda: corners_moved(random, size, 0.15, 3 if motion == "affine" else 4))
    return Case([exposed(frame, random, random.uniform(-1, 0), 0.005) for frame in frames], motion, [truth], 0.05)


def two_crops(random, side=320, reach=12, least=3, paths=LARGE + SMALL):
    """Of a photograph that is at most about 900 pixels wide. Returns them and the shift."""
    picture = reduced(random.choice(paths))
    side = min(side, min(picture.shape) - 2 * reach - 1)
    top, left = random.integers(reach, np.array(picture.shape) - side - reach)
    dx, dy = random.integers(least, reach + 1, 2) * random.choice([-1, 1], 2)
    return [picture[top + y : top + y + side, left + x : left + x + side].copy() for x, y in ((0, 0), (dx, dy))], shift(
        dx, dy
    )


def reduced(path):
    picture = photograph(path)
    factor = 1 + picture.shape[1] // 1000
    return cv2.resize(picture, None, fx=1 / factor, fy=1 / factor, interpolation=cv2.INTER_AREA)


def noisy(frames, random, noise=0.004):
    return [exposed(frame, random, 0, noise) for frame in frames]


def cropped(random):
    frames, truth = two_crops(random, 200, 45)
    return Case(noisy(frames, random, 0), random.choice(["auto", "perspective", "rigid"]), [truth], 0)


def field_stop(random):
    """A faint subject moves behind a round stop."""
    frames, truth = two_crops(random)
    radii = np.hypot(*(np.indices(frames[0].shape) - len(frames[0]) / 2))
    stop, contrast = np.clip(len(frames[0]) * random.uniform(0.35, 0.49) - radii, 0, 1), random.uniform(0.1, 0.4)
    frames = [(0.4 + contrast * frame) * stop for frame in frames]
    return Case(noisy(frames, random), random.choice(["shift", "rigid", "auto"]), [truth], 0.5)


def dust(random):
    """Defocused frames share sharp specks."""
    frames, truth = two_crops(random, reach=6, least=2)
    specks, blur = np.ones_like(frames[0]), random.uniform(2, 6)
    for x, y in random.integers(0, len(specks), (40, 2)):
        cv2.circle(specks, (int(x), int(y)), int(random.integers(1, 5)), random.uniform(0.5, 0.8), -1)
    frames = [
        (cv2.GaussianBlur(frame, (0, 0), blur) * cv2.GaussianBlur(specks, (0, 0), 0.8))[16:-16, 16:-16]
        for frame in frames
    ]
    return Case(noisy(frames, random), "shift", [truth], 0.5)


def passer_by(random):
    """From a tripod: something of up to a fifth of the frame moves through it."""
    still = two_crops(random, paths=SMALL)[0][0]
    size = (len(still) * random.uniform(0.2, (0.6, 0.33))).astype(int)
    thing, frames = two_crops(random)[0][0][: size[0], : size[1]], [still.copy(), still.copy()]
    for frame in frames:
        top, left = random.integers(0, len(still) - size)
        frame[top : top + len(thing), left : left + thing.shape[1]] = thing
    return Case(noisy(frames, random), random.choice(["shift", "auto"]), [shift(0, 0)], 0.1)


def negative(random):
    (first, second), truth = two_crops(random, reach=30)
    return Case(noisy([first, 1 - second], random), random.choice(["shift", "auto"]), [truth], 0.1)


def screenshots(random, video=False):
    """A page scrolls under a header whose clock moves on, or with a video that pans."""
    page, scroll = np.full((1200, 480), 255, np.uint8), int(random.integers(40, 220 if video else 400))
    for y in range(20, 1200, 22):
        words = "".join(random.choice(list("abcdefghiklmnoprstu    "), random.integers(10, 48)))
        cv2.putText(page, words if random.random() < 0.85 else "", (16, y), cv2.FONT_HERSHEY_SIMPLEX, 0.5, 0)
    pictures, frames, header = two_crops(random, 440, 25, paths=SMALL)[0], [], random.integers(40, 120)
    for minute, top in enumerate((0, scroll)):
        if video:
            page[300:540, 20 : 20 + len(pictures[0])] = 255 * pictures[minute][:240]
        frames.append(page[top : top + 600].copy())
        if not video:
            frames[-1][:header] = 255 * cv2.resize(pictures[0], (480, 480))[:header]
            cv2.putText(frames[-1], f"12:0{minute}", (10, 20), cv2.FONT_HERSHEY_SIMPLEX, 0.6, 255)
    return Case(frames, "vertical", [shift(0, scroll)], 0, {"mosaic": True})


def moon(random):
    """A small disc on black with one side lit, 5 to 9 stops apart."""
    radius, surface = random.uniform(40, 90), photograph(SMALL[0].with_name("moon.png"))[16:496]
    y, x = np.indices(surface.shape, np.float32) - 240
    lit = np.clip((x * np.cos(way := random.uniform(0, 7)) + y * np.sin(way)) / radius - 0.2, 0, 1)
    light = cv2.GaussianBlur((np.hypot(x, y) < radius) * surface**2.2 * (0.01 + 3 * lit**2), (0, 0), 0.8)
    light += 0.002 * cv2.GaussianBlur(light, (0, 0), 15)
    move, gains = random.integers(-40, 40, 2), random.permutation([1, 2 ** random.uniform(5, 9)])
    frames = [(np.roll(light, -step * move[::-1], (0, 1)) * gain) ** (1 / 2.2) for step, gain in enumerate(gains)]
    return Case(noisy(frames, random), random.choice(["shift", "rigid"]), [shift(*move)])


def sky(random):
    """8 to 40 faint stars in noise, with the same hot pixels in both frames."""
    size, motion = np.array((640, 480)), random.choice(["shift", "rigid"])
    middle = complex(*size / 2)
    angle = random.uniform(-180, 180) if motion == "rigid" else 0
    truth = square(similarity(angle, 1, middle, middle + complex(*random.uniform(-40, 40, 2))))
    count = random.integers(8, 40)
    stars, heights = random.uniform(0, 1, (count, 2)) * size, random.uniform(0.08, 0.4, count)
    hot, frames = 0.6 * (random.random(size[::-1]) < random.uniform(0, 3e-4)), []
    for places in (stars, mapped(np.linalg.inv(truth), stars)):
        across, down = (np.exp(-((np.arange(side) - places[:, [axis]]) ** 2) / 4) for axis, side in enumerate(size))
        frames.append(np.float32(0.05 + hot + (down.T * heights) @ across))
    return Case(noisy(frames, random, 0.012), motion, [truth], 0.5)


def piece(random):
    """A noisy crop of 20 to 64 pixels, in all of its photograph."""
    picture, side = reduced(random.choice(SMALL)), random.integers(20, 65)
    top, left = random.integers(0, np.array(picture.shape) - side)
    frames = noisy([picture, picture[top : top + side, left : left + side]], random)
    return Case(frames, random.choice(["shift", "auto"]), [shift(left, top)], 0.25)


def turned_piece(random):
    """A crop of 150 to 300 pixels, at any angle, in a photograph of up to 3 megapixels."""
    picture, side = photograph(random.choice(LARGE))[:1500, :2000], int(random.integers(150, 300))
    place = complex(*random.uniform(220, np.array(picture.shape[::-1]) - 220))
    truth = square(similarity(random.uniform(-180, 180), 1, complex(side - 1, side - 1) / 2, place))
    return Case(noisy([picture, view(picture, (side, side), truth)], random), "rigid", [truth], 0.5)


def grid(random):
    """Lines, checks or a tile of noise that repeat every 4 to 64 pixels. The nearest of the equal answers is right."""
    width = int(random.choice([200, 500, 1000, 1800]))
    across, down = (int(period) for period in random.choice([4, 6, 8, 11, 16, 24, 40, 64], 2))
    pattern = random.integers(3)
    down = across if random.random() < 0.6 else down
    y, x = np.indices((down, across))
    cells = (x > across // 12) & (y > down // 12), (2 * x >= across) ^ (2 * y >= down), random.random(x.shape)
    plane = np.tile(np.float32(0.1 + 0.8 * cells[pattern]), ((width + 300) // down + 1, (width + 300) // across + 1))
    dx, dy = (int(random.integers(-((period - 1) // 4), (period - 1) // 4 + 1)) for period in (across, down))
    frames = [plane[100 + top :, 100 + left :][: width * 3 // 4, :width] for left, top in ((0, 0), (dx, dy))]
    frames = noisy(frames, random, random.choice([0, 0, 0.01]))
    return Case(frames, random.choice(["shift", "shift", "auto"]), [shift(dx, dy)], 0.2)


def tiles(random, columns=3, rows=3, path=None):
    """Exact crops that overlap by a fifth, in any order."""
    picture = photograph(path) if path else reduced(random.choice(SMALL))
    step = np.minimum((np.array(picture.shape[::-1]) - 8) // (columns + 0.25, rows + 0.25), 160).astype(int)
    corners = [step * (x, y) + random.integers(0, 6, 2) for y in range(rows) for x in range(columns)]
    corners, (width, height) = random.permutation(corners), step * 5 // 4
    frames = noisy([picture[y : y + height, x : x + width] for x, y in corners], random, 0)
    return Case(frames, "shift", [shift(*(corner - corners[0])) for corner in corners[1:]], 0, {"mosaic": True})


def row(random):
    """Six hand-held frames of a flat subject, each overlapping the next by 40 %."""
    picture, size = photograph(random.choice([path for path in LARGE if photograph(path).shape[1] > 2000])), (480, 400)
    top = random.uniform(60, len(picture) - 460)
    places = [shift(60 + 290 * i, top) @ corners_moved(random, size, 0.03) for i in range(6)]
    frames = noisy([view(picture, size, place) for place in places], random)
    return Case(frames, "auto", [np.linalg.inv(places[0]) @ place for place in places[1:]], 3, {"mosaic": True})


def unrelated(random, motion):
    """Of two photographs."""
    return crops_of(random, [photograph(path) for path in random.choice(LARGE + SMALL, 2, replace=False)], motion)


def alike(random):
    """Two halves of one photograph, two pages of text or two skies, which have no place in common."""
    motion, subject = random.choice(["shift", "similarity", "auto"]), random.choice([None, None, screenshots, sky])
    if subject:
        return Case([subject(random).frames[0][120:] for _ in range(2)], motion, None)
    # These two were made to tile by cloning their own parts.
    path = random.choice([path for path in LARGE + SMALL if path.stem not in ("grass", "gravel")])
    return crops_of(random, np.array_split(photograph(path), 2, axis=random.integers(2)), motion)


def crops_of(random, pictures, motion):
    size = (np.minimum(*(picture.shape for picture in pictures)) * random.uniform(0.3, 1, 2)).astype(int)
    corners = [random.integers(0, picture.shape - size + 1) for picture in pictures]
    crops = [picture[y : y + size[0], x : x + size[1]] for picture, (y, x) in zip(pictures, corners)]
    return Case(two_exposures(*crops, random), motion, None)


KINDS = {
    "shift": shifted,
    "shift-auto": partial(shifted, motion="auto"),
    "turned": turned,
    "scanned": partial(turned, scanner=True),
    "noisy-scan": noisy_scan,
    "spoilt": spoilt,
    **{motion: partial(warped, motion=motion) for motion in ("affine", "perspective", "auto")},
    "crops": cropped,
    "field-stop": field_stop,
    "dust": dust,
    "passer-by": passer_by,
    "negative": negative,
    "header": screenshots,
    "video": partial(screenshots, video=True),
    "moon": moon,
    "sky": sky,
    "piece": piece,
    "turned-piece": turned_piece,
    "grid": grid,
    "tiles": tiles,
    "row": row,
    "alike": alike,
    **{f"unrelated-{motion}": partial(unrelated, motion=motion) for motion in MOTIONS},
}
