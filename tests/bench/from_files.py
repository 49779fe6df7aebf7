"""The gimp-correlate command from files to files, each run a whole process, beside peers that do the same."""

import json
import os
import shutil
import subprocess
import sys

import cv2

import merging
from photographs import LARGE, SMALL
from timing import median_seconds

OPENCV_SCRIPT = """
import cv2, sys
pattern = cv2.imread(sys.argv[1])
for name in sys.argv[2:]: print(*cv2.minMaxLoc(cv2.matchTemplate(cv2.imread(name), pattern, cv2.TM_CCOEFF_NORMED))[3])
"""


def timed(*words, runs=7):
    return median_seconds(lambda: subprocess.run(words, check=True, capture_output=True, text=True).stdout, runs)


def as_jpegs(pictures, folder, stem):
    paths = [folder / f"{stem}{number}.jpg" for number in range(len(pictures))]
    for path, picture in zip(paths, pictures):
        cv2.imwrite(str(path), picture, [cv2.IMWRITE_JPEG_QUALITY, 92])
    return paths


def report_find(command, device, folder):
    photographs = [cv2.resize(cv2.imread(str(path)), (1920, 1080), interpolation=cv2.INTER_AREA) for path in LARGE]
    pattern = cv2.imread(str(SMALL[0]))[100:164, 190:254]
    for photograph in photographs:
        photograph[500:564, 900:964] = pattern
    cv2.imwrite(str(folder / "pattern.png"), pattern)
    scenes = as_jpegs((photographs * 40)[:40], folder, "scene")
    for count in (1, 40):
        ours, lines = timed(command, "find", "--device", device, "--pattern", folder / "pattern.png", *scenes[:count])
        peer, places = timed(sys.executable, "-c", OPENCV_SCRIPT, folder / "pattern.png", *scenes[:count])
        best = [json.loads(line)["matches"][0] for line in lines.splitlines()]
        assert [f"{match['x']:.0f} {match['y']:.0f}" for match in best] == places.splitlines()
        print(
            f"  find 64² in {count} JPEG of 2 megapixels: {ours:.3f} s; an OpenCV script {peer:.2f} s, {peer / ours:.1f}×"
        )


def report_merge(command, device, folder, count, size):
    frames = as_jpegs([frame[..., ::-1] for frame in merging.large_bracket(count, size)], folder, "frame")
    ours, _ = timed(
        command, "merge", "--device", device, "--method", "exposure", "--save", folder / "ours.jpg", *frames
    )
    print(f"  fuse {count} JPEG of {size[0]}×{size[1]} into one: {ours:.2f} s", end="")
    if shutil.which("enfuse"):
        aligned = [folder / f"aligned{number:04}.tif" for number in range(count)]
        peer = timed("align_image_stack", "-a", folder / "aligned", *frames, runs=1)[0]
        peer += timed("enfuse", "-o", folder / "theirs.jpg", *aligned, runs=1)[0]
        print(f"; align_image_stack and enfuse {peer:.1f} s, {peer / ours:.1f}×", end="")
    print()


def find_command():
    command = os.environ.get("CORRELATE_COMMAND") or shutil.which("gimp-correlate")
    if not command:
        return print("\nThe command is not timed, since it is not installed and CORRELATE_COMMAND does not name it")
    print("\nThe command, from files to files")
    return command


def report(engine, _names, _gpu):
    if not (command := find_command()):
        return
    report_find(command, engine.common["device"], engine.folder)
    for count, size in ((3, (4000, 3000)), (5, (6000, 4000))):
        report_merge(command, engine.common["device"], engine.folder, count, size)
