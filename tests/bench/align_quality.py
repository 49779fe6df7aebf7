#!/usr/bin/python3
"""Aligns seeded pairs cut from photographs, whose transforms are known, beside scikit-image and OpenCV."""

import argparse
import functools
import itertools
import multiprocessing
from collections import Counter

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
    smooth = cv2.GaussianBlur(fixed, (0, 0), 1)
    down, across = (slope[usable] for slope in np.gradient(smooth))
    y, x = (place - place.mean() for place in np.nonzero(usable)) if usable.any() else (down, across)
    turning = [x * down - y * across, x * across + y * down] if angle else []
    # The exposure is unknown too.
    motions = np.array([across, down, *turning, smooth[usable], np.ones(len(x))])
    variance = (noise**2 + 1 / 12 / 255**2) * (gains[0] ** -2 + gains[1] ** -2 * max(scale, 1) ** 2)
    bounds = np.sqrt(variance * np.diag(np.linalg.inv(motions @ motions.T + 1e-9 * np.eye(len(motions)))))
    if (bounds[2] > np.radians(0.02) / 3 or bounds[3] > 5e-4 / 3) if angle else (np.hypot(*bounds[:2]) > 0.05 / 3):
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


def spoilt_pair(random):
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
    return *frames, (move[1], move[0], 0, 1)


def view(picture, size, angle, scale, middle):
    """A frame of `size`, or None if it leaves the picture."""
    frame = np.ones(size[::-1], np.float32)
    matrix, flags = similarity(angle, scale, centre(frame), middle), cv2.WARP_INVERSE_MAP | cv2.INTER_LANCZOS4
    corners = cv2.transform(np.array([[(x, y) for x in (0, size[0]) for y in (0, size[1])]], float), matrix)[0]
    inside = (corners >= 0).all() and (corners < picture.shape[::-1]).all()
    return cv2.warpAffine(picture, matrix, size, flags=flags) if inside else None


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
        if not (
            (0.15 <= overlap(size, angle, scale, move) < 0.25) if scanner else overlap(size, angle, scale, move) >= 0.5
        ):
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
    if truth is None:
        return False
    distance = np.hypot(found[0] - truth[0], found[1] - truth[1])
    if kind in ("shift", "spoilt"):
        return distance <= (0.05 if kind == "shift" else 1)
    return (
        abs((found[2] - truth[2] + 180) % 360 - 180) <= 0.02 and abs(found[3] / truth[3] - 1) <= 5e-4 and distance < 1
    )


KINDS = {
    "shift": (shifted_pair, "shift"),
    "turned": (turned_pair, "similarity"),
    "scanned": (lambda random: turned_pair(random, scanner=True), "rigid"),
    "spoilt": (spoilt_pair, "shift"),
    "unrelated": (unrelated_pair, "shift"),
    "unrelated-turned": (unrelated_pair, "similarity"),
}


open_library = functools.cache(Library)


def trial(options, kind, seed):
    """Each tool's verdict on one pair: right, wrong or skipped. None if the pair is too faint."""
    make, motion = KINDS[kind]
    try:
        *frames, truth = make(np.random.default_rng(seed))
    except TooFaint:
        return None
    found = {"gimp-correlate": open_library(options.build, options.device).align(frames, motion)[0]}
    frames = [frame if frame.ndim == 2 else cv2.cvtColor(frame, cv2.COLOR_RGB2GRAY) for frame in frames]
    if not options.no_peers:
        found["ECC"] = by_ecc(*frames, turned=motion != "shift")
    if not options.no_peers and motion == "shift":
        found |= {"phase_cross_correlation": by_scikit_image(*frames), "phaseCorrelate": by_phase_correlate(*frames)}
    return {
        tool: "skipped" if row is None else "right" if is_right(row, truth, kind) else "wrong"
        for tool, row in found.items()
    }


def report(options, kind, pool):
    counts, seeds, faint = {}, itertools.count(options.first_seed), 0
    while missing := options.pairs - sum(counts.get("gimp-correlate", {}).values()):
        batch = list(itertools.islice(seeds, missing))
        for seed, verdicts in zip(batch, pool.imap(functools.partial(trial, options, kind), batch)):
            faint += verdicts is None
            for tool, verdict in (verdicts or {}).items():
                counts.setdefault(tool, Counter())[verdict] += 1
            if verdicts and verdicts["gimp-correlate"] != ("skipped" if "unrelated" in kind else "right"):
                print(f"  seed {seed}: {verdicts['gimp-correlate']}")
    print(f"{kind}, leaving out {faint} pairs that are too faint or too burnt out for any method:")
    for tool, verdicts in counts.items():
        print(f"  {tool}:", ", ".join(f"{count} {verdict}" for verdict, count in sorted(verdicts.items())), flush=True)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("build", help="the meson build folder")
    parser.add_argument("--device", default="auto")
    parser.add_argument("--kinds", nargs="+", choices=KINDS, default=list(KINDS))
    parser.add_argument("--pairs", type=int, default=500)
    parser.add_argument("--first-seed", type=int, default=0)
    parser.add_argument("--no-peers", action="store_true")
    parser.add_argument("--workers", type=int, default=1)
    options = parser.parse_args()
    if not LARGE:
        parser.error("install Debian's mate-backgrounds, which has the photographs")
    with multiprocessing.get_context("spawn").Pool(options.workers) as pool:
        for kind in options.kinds:
            report(options, kind, pool)


if __name__ == "__main__":
    main()
