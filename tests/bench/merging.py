"""Merge beside Hugin's align_image_stack, enfuse and OpenCV."""

import os
import subprocess
import sys
import tempfile
from pathlib import Path

import cv2
import numpy as np

import merge_scenes
from library import METHODS, Library
from photographs import LARGE
from timing import median_seconds, once

HARD_MASKS = ("--exposure-weight=0", "--saturation-weight=0", "--contrast-weight=1", "--hard-mask")
BRACKETS = {
    "night 1": [f"night-bracket/DSC08{number}.JPG" for number in range(196, 201)],
    "night 2": [f"night-bracket/DSC08{number}.JPG" for number in range(201, 206)],
    "by hand": [f"handheld-bracket/{number}.jpeg" for number in (4, 6, 7)],
    "flash": [f"handheld-bracket/flash-{number}.jpeg" for number in (1, 2)],
}


def as_files(frames, folder):
    paths = [folder / f"frame{index}.tif" for index in range(len(frames))]
    for path, frame in zip(paths, frames):
        cv2.imwrite(str(path), frame[..., ::-1], [cv2.IMWRITE_TIFF_COMPRESSION, 1])
    return paths


def enfuse(paths, *options):
    result = paths[0].with_name("fused.tif")
    subprocess.run(["enfuse", "--compression=none", *options, "-o", result, *paths], check=True, capture_output=True)
    return cv2.imread(str(result))[..., ::-1].copy()


def aligned_bracket(library, names, motion):
    """The same frames for every peer: aligned by us, and cropped to what all of them show."""
    frames = [cv2.imread(str(Path(os.environ["CORRELATE_TEST_IMAGES"], name)))[..., ::-1].copy() for name in names]
    assert all(library.align(frames, motion))
    rim = len(frames[0]) // 20
    moved = (
        cv2.remap(frame, library.places(index, frame.shape), None, cv2.INTER_LANCZOS4, borderMode=cv2.BORDER_REPLICATE)
        for index, frame in enumerate(frames)
    )
    return [frame[rim:-rim, rim:-rim].copy() for frame in moved]


def compare_focus_stacks(library, folder):
    """Returns our least lead over the better peer."""
    print("\nFocus stacks, in dB from the sharp picture: ours, enfuse with hard masks, largest coefficients")
    leads = []
    for name, (sharp, frames) in merge_scenes.focus_stacks().items():
        ours = library.merge(frames, "focus")[..., :3].copy()
        peers = enfuse(as_files(frames, folder), *HARD_MASKS), merge_scenes.largest_coefficients(frames)
        figures = [cv2.PSNR(result, sharp) for result in (ours, *peers)]
        print(f"  {name}:", *(f"{figure:.1f}" for figure in figures))
        leads.append(figures[0] - max(figures[1:]))
    return min(leads)


def compare_quality(engine, _names, _gpu):
    library = Library(engine.build, engine.common["device"])
    compare_focus_stacks(library, engine.folder)
    print("Brackets, as MEF-SSIM: ours with ghosts removed and kept, enfuse, MergeMertens with exposure weight 0 and 1")
    for name, files in BRACKETS.items() if "CORRELATE_TEST_IMAGES" in os.environ else ():
        motions = ("auto",) if "night" in name else ("auto", "flexible")
        aligned = {motion: aligned_bracket(library, files, motion) for motion in motions}
        for motion, frames in aligned.items():
            results = [library.merge(frames, "exposure", ghosts=ghosts) for ghosts in ("remove", "keep")]
            results.append(enfuse(as_files(frames, engine.folder)))
            results += [
                merge_scenes.in_eight_bits(cv2.createMergeMertens(1, 1, weight).process(frames)) for weight in (0, 1)
            ]
            print(f"  {name}, {motion}:", *(f"{merge_scenes.mef_ssim(frames, result):.4f}" for result in results))
            if motion == "flexible":
                scores = (merge_scenes.mef_ssim(aligned["auto"], result) for result in results)
                print("    against the frames of auto:", *(f"{score:.4f}" for score in scores))


def large_bracket(count=5, size=(6000, 4000), by_hand=True):
    assert LARGE, "install mate-backgrounds, or name a copy of its photographs in CORRELATE_PHOTOGRAPHS"
    random = np.random.default_rng(2)
    scene = cv2.resize(cv2.imread(str(LARGE[3]))[..., ::-1], size, interpolation=cv2.INTER_CUBIC)
    scene = cv2.add(scene, cv2.GaussianBlur(random.integers(0, 24, scene.shape, np.uint8), (0, 0), 1))
    frames = []
    for stops in np.resize([0, -1, 1, -2, 2], count):
        pose = cv2.getRotationMatrix2D((size[0] / 2, size[1] / 2), random.uniform(-0.5, 0.5), 1)
        pose[:, 2] += random.uniform(-20, 20, 2)
        moved = cv2.warpAffine(scene, pose, size, borderMode=cv2.BORDER_REFLECT) if by_hand and frames else scene
        frames.append(cv2.convertScaleAbs(moved, alpha=2 ** (stops / 2.2)))
    return frames


def compare_speed(engine, _names, _gpu):
    library, frames = Library(engine.build, engine.common["device"]), large_bracket(by_hand=False)
    print("\nMerging five colour frames of 6000×4000 as they lie")
    for method in METHODS:
        print(f"  {method}: {median_seconds(lambda method=method: library.merge(frames, method), 3)[0]:.2f} s")
    ours = median_seconds(lambda: library.merge(frames, "exposure", ghosts="keep"), 3)[0]
    peer = np.median([once(lambda: cv2.createMergeMertens().process(frames))[0] for _ in range(3)])
    print(f"  exposure with ghosts kept: {ours:.2f} s; MergeMertens {peer:.2f} s, {peer / ours:.1f}×")


if __name__ == "__main__":
    # The floor that the tests hold to: merging.py BUILD
    with tempfile.TemporaryDirectory() as scratch:
        if compare_focus_stacks(Library(sys.argv[1], "built-in"), Path(scratch)) < 3:
            sys.exit("a focus stack is less than 3 dB ahead of its peers")
