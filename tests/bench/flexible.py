"""What the flexible motion leaves of parallax, of uneven paper, and of a known distortion."""

import cv2
import numpy as np

import align_pictures
from align_peers import misfit_between, sift_features, sift_homography, sift_misfit
from library import Library
from photographs import LARGE, SMALL, exposed, photograph
from timing import once

PAIRS = (
    ("folded-map", "budapest2.jpg", "budapest3.jpg"),
    ("folded-map", "budapest1.jpg", "budapest2.jpg"),
    ("handheld-bracket", "4.jpeg", "6.jpeg"),
    ("handheld-bracket", "4.jpeg", "7.jpeg"),
    ("handheld-bracket", "flash-1.jpeg", "flash-2.jpeg"),
    ("weir", "weir_1.jpg", "weir_2.jpg"),
)


def distorted(picture, random):
    """Two noisy frames, and for each pixel of the first its place in the second: a barrel of 2 %, a ripple of 3 px."""
    height, width = picture.shape
    y, x = np.indices(picture.shape, np.float32)
    offset = x - width / 2 + 1j * (y - height / 2)
    wave, phases = max(width, height) / random.uniform(2, 4) / (2 * np.pi), random.uniform(0, 7, 2)
    ripple = 3 * (np.sin(y / wave + phases[0]) + 1j * np.sin(x / wave + phases[1]))
    places = (
        x
        + 1j * y
        + 0.02 * offset * np.abs(offset) ** 2 / np.abs(offset).max() ** 2
        + ripple
        + complex(*random.uniform(-9, 9, 2))
    )
    places = np.float32(np.dstack([places.real, places.imag]))
    fixed = cv2.remap(picture, places, None, cv2.INTER_LANCZOS4, borderMode=cv2.BORDER_REFLECT)
    return [exposed(frame, random, 0, 0.005) for frame in (fixed, picture)], places


def known_distortions(library):
    random, worst, misfits = np.random.default_rng(1), {}, {}
    for path in SMALL + LARGE:
        frames, truth = distorted(photograph(path), random)
        inside = ((truth >= 0) & (truth < frames[1].shape[::-1])).all(axis=2)
        (found,) = library.align(frames, "flexible")
        places = library.places(1, inside.shape)
        worst[path.stem] = np.percentile(np.linalg.norm(places - truth, axis=2)[inside], 90) if found else np.inf
        misfits[path.stem] = misfit_between(frames[0], cv2.remap(frames[1], places, None, cv2.INTER_CUBIC))[1]
    for measure, figures in (("SIFT's matches", misfits), ("all pixels", worst)):
        good = sum(value < 0.5 for value in figures.values())
        print(f"  a known distortion: the 90th percentile over {measure} is under 0.5 px for {good} of {len(figures)}:")
        print("    " + ", ".join(f"{name} {value:.2f}" for name, value in figures.items()))


def compare_flexible(engine, _names, _gpu):
    library = Library(engine.build, engine.common["device"])
    print("\nThe flexible motion")
    known_distortions(library)
    for folder, *names in PAIRS if align_pictures.FOLDER.is_dir() else ():
        fixed, moving = (align_pictures.read(f"{folder}/{name}") for name in names)
        seconds, (found,) = once(lambda pair=(fixed, moving): library.align(pair, "flexible"))
        ours = misfit_between(fixed, cv2.remap(moving, library.places(1, fixed.shape), None, cv2.INTER_CUBIC))
        peer = sift_misfit(fixed, moving, sift_homography(sift_features(fixed), sift_features(moving)))
        print(
            f"  {folder}/{names[1]}: {seconds:.2f} s; median and 90th percentile {ours[0]:.2f}, {ours[1]:.2f} px"
            f" (it reports {found.misfit:.2f}); SIFT's homography {peer[0]:.2f}, {peer[1]:.2f}"
        )
