"""Stitch with its defaults on the real panoramas: stitching.py COMMAND [--hugin] [--keep FOLDER] [NAME...]

The pictures are in CORRELATE_TEST_IMAGES. The misfit is the distance between SIFT's matches in the overlaps of the
remapped frames. Without --hugin, ours is held to a share of what Hugin 2022 left when it was last run.
"""

import argparse
import itertools
import os
import shutil
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import cv2
import numpy as np

sys.path.append(str(Path(__file__).parents[1] / "gimp"))
import xcf

IMAGES = Path(os.environ.get("CORRELATE_TEST_IMAGES", "/nowhere"))
# Hugin's median and 90th percentile in pixels, the share of them that we may leave, and whether it is a full turn.
SETS = {
    "park-360": ((0.25, 0.58), 1, True),
    "mountain": ((0.71, 1.65), 1, False),
    "times-square": ((1.7, 4.87), 0.5, False),
    "campus-360": ((3.36, 9.08), 0.5, True),
    "atrium-360": ((1.03, 3.41), 0.5, True),
}
# The 90th percentiles differ by up to this factor between processors, whose rounding changes which patches match.
SPREAD = 1.05
HUGIN = """
pto_gen -o p.pto "$@"
cpfind --multirow -o p.pto p.pto
cpclean -o p.pto p.pto
autooptimiser -a -m -l -s -o p.pto p.pto
pano_modify --canvas=AUTO -o p.pto p.pto
nona -m TIFF_m -o frame p.pto
enblend -o hugin.jpg frame*.tif
"""


def timed(*words, folder=None):
    start = time.perf_counter()
    subprocess.run(words, check=True, capture_output=True, cwd=folder)
    return time.perf_counter() - start


def keypoints_of(pixels, offsets):
    opaque = cv2.erode(np.uint8(pixels[..., 3] == 255), np.ones((5, 5), np.uint8))
    grey = cv2.cvtColor(np.ascontiguousarray(pixels[..., :3]), cv2.COLOR_RGB2GRAY)
    columns = np.flatnonzero(opaque.any(0))
    places, descriptors = [], []
    # A frame that crosses the ends of a full turn is in two parts, with nothing between them.
    for part in np.split(columns, np.flatnonzero(np.diff(columns) > 1) + 1):
        own = slice(part[0], part[-1] + 1)
        found, described = cv2.SIFT_create(2000).detectAndCompute(grey[:, own], opaque[:, own])
        places += [np.add(point.pt, offsets) + (part[0], 0) for point in found]
        descriptors += list(described if found else [])
    return np.array(places), np.array(descriptors)


def misfit(copies):
    """Of pairs of pixels and offsets. Matches that are over 30 pixels apart are taken to be wrong."""
    distances = []
    for (here, own), (there, other) in itertools.combinations([keypoints_of(*copy) for copy in copies], 2):
        near = [
            np.isin(np.int32(a) // 64 @ (1, 4096), np.int32(b) // 64 @ (1, 4096))
            for a, b in ((here, there), (there, here))
        ]
        if min(map(np.sum, near)) < 2:
            continue
        for best, second in cv2.BFMatcher().knnMatch(own[near[0]], other[near[1]], k=2):
            if best.distance < 0.7 * second.distance:
                distances.append(np.hypot(*(here[near[0]][best.queryIdx] - there[near[1]][best.trainIdx])))
    return np.percentile([distance for distance in distances if distance < 30], (50, 90))


def by_hugin(files, folder):
    import tifffile

    seconds = timed("bash", "-ec", HUGIN, "hugin", *files, folder=folder)
    copies = []
    for path in sorted(folder.glob("frame*.tif")):
        with tifffile.TiffFile(path) as file:
            tags = file.pages[0].tags
            offsets = [
                round(np.divide(*tags[f"{axis}Position"].value) * np.divide(*tags[f"{axis}Resolution"].value))
                for axis in "XY"
            ]
        copies.append((cv2.imread(str(path), cv2.IMREAD_UNCHANGED), offsets))
    return seconds, misfit(copies), len(copies), cv2.imread(str(folder / "hugin.jpg")).shape[1::-1]


def passes(name, options, folder):
    files, (hugins, share, full_turn) = sorted(IMAGES.glob(f"{name}/*")), SETS[name]
    stitch = (options.command, "stitch", "--save")
    seconds = min(timed(*stitch, folder / "ours.jpg", *files) for _ in range(3 if options.hugin else 1))
    timed(*stitch, folder / "masks.xcf", "--output", "masks", *files)
    copies = [(one.pixels, one.offsets) for one in xcf.read_drawables(folder / "masks.xcf") if one.mask is not None]
    ours, picture = misfit(copies), cv2.imread(str(folder / "ours.jpg"))
    print(f"{name}: {seconds:.2f} s, {picture.shape[1]} × {picture.shape[0]}, misfit {ours.round(2)}", flush=True)
    if options.hugin:
        peer, hugins, placed, size = by_hugin(files, folder)
        print(
            f"  Hugin: {peer:.1f} s, {peer / seconds:.1f}×, {size[0]} × {size[1]}, misfit {hugins.round(2)} of {placed} frames"
        )
    for path in folder.glob("*.jpg") if options.keep else ():
        shutil.copy(path, options.keep / f"{name}-{path.name}")
    closed = b"GPano" in (folder / "ours.jpg").read_bytes()
    return len(copies) == len(files) and closed == full_turn and (ours <= SPREAD * share * np.array(hugins)).all()


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("command", type=lambda name: Path(name).absolute())
    parser.add_argument("names", nargs="*", default=list(SETS))
    parser.add_argument("--hugin", action="store_true", help="run it too; needs hugin-tools and enblend")
    parser.add_argument("--keep", type=Path, help="a folder for the pictures")
    options = parser.parse_intermixed_args()
    if not IMAGES.is_dir():
        return print("The real panoramas are skipped, since CORRELATE_TEST_IMAGES names no folder")
    failed = []
    for name in options.names:
        with tempfile.TemporaryDirectory() as folder:
            if not passes(name, options, Path(folder)):
                failed.append(name)
    return "Stitch falls short on " + ", ".join(failed) if failed else None


if __name__ == "__main__":
    sys.exit(main())
