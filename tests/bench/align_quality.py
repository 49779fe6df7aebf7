#!/usr/bin/python3
"""Aligns seeded pairs cut from photographs, whose transforms are known, beside scikit-image and OpenCV."""

import argparse
import itertools

import cv2
import numpy as np
from skimage.registration import phase_cross_correlation

from library import Library
from photographs import GAMMA, LARGE, SMALL, centre, exposed, photograph, similarity


class TooFaint(Exception):
    """No method could meet the tolerance on this pair."""


def check_detail(fixed, truth, gains, noise):
    """Compares the Cramér-Rao bound of the overlap's unburnt pixels with a third of the tolerances."""
    dx, dy, angle, scale = truth
    laid = similarity(angle, scale, centre(fixed), centre(fixed) + complex(dx, dy))
    usable = cv2.warpAffine(np.ones_like(fixed), laid, fixed.shape[::-1]) * (fixed * max(gains) < 1) > 0.99
    down, across = (slope[usable] for slope in np.gradient(cv2.GaussianBlur(fixed, (0, 0), 1)))
    y, x = (place - place.mean() for place in np.nonzero(usable)) if usable.any() else (down, across)
    motions = np.array([across, down] + ([x * down - y * across, x * across + y * down] if angle else []))
    variance = (noise**2 + 1 / 12 / 255**2) * (gains[0] ** -2 + gains[1] ** -2 * max(scale, 1) ** 2)
    bounds = np.sqrt(variance * np.diag(np.linalg.inv(motions @ motions.T + 1e-9 * np.eye(len(motions)))))
    if (bounds[2] > np.radians(0.02) / 3) if angle else (np.hypot(*bounds) > 0.05 / 3):
        raise TooFaint


def two_exposures(first, second, random, truth=None):
    """Up to 3 stops apart, with noise of up to 2 % of the range."""
    stops, noise = random.uniform(-3, 3), random.uniform(0.002, 0.02)
    # As in a bracket, the brighter frame is at most a stop over the photograph.
    base = min(0, 1 - stops)
    if truth:
        check_detail(first, truth, 2 ** (np.array([base, base + stops]) / GAMMA), noise)
    return exposed(first, random, base, noise), exposed(second, random, base + stops, noise), truth


def shifted_pair(random):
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
    return two_exposures(*frames, random, (dx, dy, 0, 1))


def view(picture, size, angle, scale, middle):
    """A frame of `size`, and which of its pixels lie on the picture."""
    frame = np.ones(size[::-1], np.float32)
    matrix, flags = similarity(angle, scale, centre(frame), middle), cv2.WARP_INVERSE_MAP | cv2.INTER_LANCZOS4
    source = cv2.GaussianBlur(picture, (0, 0), 0.5 * np.sqrt(scale**2 - 1)) if scale > 1.05 else picture
    corners = cv2.transform(np.array([[(x, y) for x in (0, size[0]) for y in (0, size[1])]], float), matrix)[0]
    inside = (corners >= 0).all() and (corners < picture.shape[::-1]).all()
    return cv2.warpAffine(source, matrix, size, flags=flags) if inside else None


def overlap(size, angle, scale, move):
    frame = np.ones((size[1] // 8, size[0] // 8), np.float32)
    laid = cv2.warpAffine(frame, similarity(angle, scale, centre(frame), centre(frame) + move / 8), frame.shape[::-1])
    return laid.mean() / min(1, scale**2)


def turned_pair(random, scanner=False):
    """Frames of a megapixel: at any angle and scale and overlapping by half, or else slightly turned and by 15 %."""
    size = (1152, 872)
    picture = photograph(random.choice([path for path in LARGE if photograph(path).shape[1] > 2000]))
    angle = random.uniform(-4, 4) if scanner else random.uniform(-180, 180)
    scale = 1 if scanner else 2 ** random.uniform(-1, 1)
    zoom = 1 / max(scale, 1)
    while True:
        move = complex(*random.uniform(-1, 1, 2) * size)
        if not ((0.15 <= overlap(size, angle, scale, move) < 0.25) if scanner else overlap(size, angle, scale, move) >= 0.5):
            continue
        middle = complex(*random.uniform(0, 1, 2) * picture.shape[::-1])
        moving = view(picture, size, angle, zoom * scale, middle + zoom * move)
        fixed = None if moving is None else view(picture, size, 0, zoom, middle)
        if fixed is not None:
            return two_exposures(fixed, moving, random, (move.real, move.imag, angle, scale))


def unrelated_pair(random):
    """Of two photographs, or two parts of one that do not meet."""
    paths = random.choice(LARGE + SMALL, 2, replace=False)
    pictures = [photograph(path) for path in paths]
    # These two were made to tile by cloning their own parts.
    if random.random() < 0.3 and paths[0].stem not in ("grass", "gravel"):
        pictures = np.array_split(pictures[0], 2, axis=random.integers(2))
    size = (np.minimum(*(picture.shape for picture in pictures)) * random.uniform(0.3, 1, 2)).astype(int)
    corners = [random.integers(0, picture.shape - size + 1) for picture in pictures]
    crops = [picture[y : y + size[0], x : x + size[1]] for picture, (y, x) in zip(pictures, corners)]
    return two_exposures(*crops, random)


def by_scikit_image(fixed, moving):
    return *phase_cross_correlation(fixed, moving, upsample_factor=100)[0][::-1], 0, 1


def by_phase_correlate(fixed, moving):
    window = cv2.createHanningWindow(fixed.shape[::-1], cv2.CV_32F)
    return *cv2.phaseCorrelate(np.float32(moving), np.float32(fixed), window)[0], 0, 1


def by_ecc(fixed, moving, turned):
    """Started from phaseCorrelate's shift."""
    matrix = np.float32(similarity(0, 1, 0, complex(*by_phase_correlate(fixed, moving)[:2])))
    try:
        matrix = cv2.findTransformECC(moving, fixed, matrix, cv2.MOTION_AFFINE if turned else cv2.MOTION_TRANSLATION)[1]
    except cv2.error:
        return None
    middle = np.array([centre(moving).real, centre(moving).imag])
    turn = complex(matrix[0, 0] + matrix[1, 1], matrix[1, 0] - matrix[0, 1]) / 2
    return *(matrix @ [*middle, 1] - middle), np.angle(turn, deg=True), abs(turn)


def is_right(found, truth, kind):
    if found is None or truth is None:
        return found is truth
    distance = np.hypot(found[0] - truth[0], found[1] - truth[1])
    if kind == "shift":
        return distance <= 0.05
    return abs((found[2] - truth[2] + 180) % 360 - 180) <= 0.02 and abs(found[3] / truth[3] - 1) <= 5e-4 and distance < 1


KINDS = {
    "shift": (shifted_pair, "shift"),
    "turned": (turned_pair, "similarity"),
    "scanned": (lambda random: turned_pair(random, scanner=True), "rigid"),
    "unrelated": (unrelated_pair, "shift"),
    "unrelated-turned": (unrelated_pair, "similarity"),
}


def pairs_of(kind, first_seed):
    for seed in itertools.count(first_seed):
        try:
            yield seed, *KINDS[kind][0](np.random.default_rng(seed))
        except TooFaint:
            continue


def report(library, kind, first_seed, count, peers):
    motion = KINDS[kind][1]
    tools = {"gimp-correlate": lambda *frames: library.align(frames, motion)[0]}
    if peers:
        tools["ECC"] = lambda *frames: by_ecc(*frames, turned=motion != "shift")
    if peers and motion == "shift":
        tools |= {"phase_cross_correlation": by_scikit_image, "phaseCorrelate": by_phase_correlate}
    right, skipped = dict.fromkeys(tools, 0), dict.fromkeys(tools, 0)
    for seed, *frames, truth in itertools.islice(pairs_of(kind, first_seed), count):
        for name, tool in tools.items():
            found = tool(*frames)
            right[name] += is_right(found, truth, kind)
            skipped[name] += found is None
            if name == "gimp-correlate" and not is_right(found, truth, kind):
                miss = found if found is None or truth is None else np.round(found[:4] - truth, 4)
                print(f"  {kind} seed {seed}: {'skipped' if found is None else miss}", flush=True)
    print(f"{kind}: {seed + 1 - first_seed - count} more pairs were too faint or too burnt out for any method")
    for name in tools:
        print(f"  {name}: {right[name]} of {count} right, {skipped[name]} skipped", flush=True)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("build", help="the meson build folder")
    parser.add_argument("--device", default="auto")
    parser.add_argument("--kinds", nargs="+", choices=KINDS, default=list(KINDS))
    parser.add_argument("--pairs", type=int, default=500)
    parser.add_argument("--first-seed", type=int, default=0)
    parser.add_argument("--no-peers", action="store_true")
    options = parser.parse_args()
    if not LARGE:
        parser.error("install Debian's mate-backgrounds, which has the photographs")
    library = Library(options.build, options.device)
    for kind in options.kinds:
        report(library, kind, options.first_seed, options.pairs, not options.no_peers)


if __name__ == "__main__":
    main()
