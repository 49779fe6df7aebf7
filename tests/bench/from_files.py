"""The gimp-correlate command from files to files, each run a whole process, beside peers that do the same."""

import json
import os
import shutil
import subprocess
import sys

import cv2
import numpy as np

import opencv_scripts
from timing import median_seconds
from wait_jobs import PHOTOGRAPH, Camera


def timed(*words, runs=7):
    return median_seconds(lambda: subprocess.run(words, check=True, capture_output=True, text=True).stdout, runs)


def as_jpegs(pictures, folder, stem):
    paths = [folder / f"{stem}{number}.jpg" for number in range(len(pictures))]
    for path, picture in zip(paths, pictures):
        cv2.imwrite(str(path), picture, [cv2.IMWRITE_JPEG_QUALITY, 92])
    return paths


class Race:
    def __init__(self, command, device, folder):
        self.command, self.device, self.folder = command, device, folder

    def run(self, title, ours, theirs):
        """Returns the lines of both."""
        seconds, lines = timed(self.command, *ours, "--device", self.device)
        peer, answers = timed(sys.executable, opencv_scripts.__file__, *theirs)
        print(f"  {title}: {seconds:.2f} s; OpenCV {peer:.2f} s, {peer / seconds:.1f}×", flush=True)
        return ([json.loads(line) for line in text.splitlines()] for text in (lines, answers))

    def search_files(self, size, side, count=1):
        scene, pattern = Camera(PHOTOGRAPH, size).with_crop(side)
        scene[100 : 100 + side, 200 : 200 + side] = np.rot90(pattern)
        cv2.imwrite(str(self.folder / "pattern.png"), pattern)
        return self.folder / "pattern.png", *as_jpegs([scene] * count, self.folder, "scene")

    def map(self):
        files = self.search_files((6000, 4000), 256)
        ours = (
            "map",
            "--extent",
            "valid",
            "--output-dir",
            self.folder / "maps",
            "--format",
            "jpg",
            "--pattern",
            *files,
        )
        self.run("map 256² in 6000×4000", ours, ("map", *files, self.folder / "theirs.jpg"))

    def find(self, size, count, turned=False):
        files = self.search_files(size, 64, count)
        title = f"find 64² in {count} of {size[0]}×{size[1]}{' at any angle' * turned}"
        ours = ("find", "--max-angle", str(180 * turned), "--pattern", *files)
        for line, rows in zip(*self.run(title, ours, ("turned" if turned else "find", *files)), strict=True):
            for match in line["matches"][: 1 + turned]:
                assert np.abs(np.array(rows)[:, :2] - (match["x"], match["y"])).max(1).min() < 1.5, (match, rows)

    def shifts(self):
        world, moves = Camera(PHOTOGRAPH, (6200, 4200)).frame(), np.random.default_rng(1).uniform(0, 200, (10, 2))
        frames = [cv2.getRectSubPix(world, (6000, 4000), (2999.5 + x, 1999.5 + y)) for x, y in moves]
        files = as_jpegs(frames, self.folder, "frame")
        lines, (rows,) = self.run(
            "measure the shifts of ten of 6000×4000", ("align", "--motion", "shift", *files), ("shifts", *files)
        )
        errors = (
            np.abs(found - (moves - moves[0])[1:]).max()
            for found in ([(line["dx"], line["dy"]) for line in lines[1:]], rows)
        )
        print("    off by at most {:.2f} and {:.2f} px".format(*errors))

    def fuse(self):
        camera = Camera(PHOTOGRAPH, (4000, 3000))
        files = as_jpegs([camera.by_hand(stops) for stops in (0, -2, 2)], self.folder, "frame")
        ours = ("merge", "--method", "exposure", "--save", self.folder / "ours.jpg", *files)
        self.run("align and fuse three of 4000×3000", ours, ("fuse", *files, self.folder / "theirs.jpg"))
        if shutil.which("align_image_stack"):
            aligned = [self.folder / f"aligned{number:04}.tif" for number in range(len(files))]
            peer = timed("align_image_stack", "-a", self.folder / "aligned", *files, runs=1)[0]
            peer += timed("enfuse", "-o", self.folder / "theirs.jpg", *aligned, runs=1)[0]
            print(f"    align_image_stack and enfuse {peer:.1f} s")


def find_command():
    command = os.environ.get("CORRELATE_COMMAND") or shutil.which("gimp-correlate")
    if not command:
        return print("\nThe command is not timed, since it is not installed and CORRELATE_COMMAND does not name it")
    print("\nThe command, from JPEG files to its results")
    return command


def report(engine, _names, _gpu):
    if not (command := find_command()):
        return
    race = Race(command, engine.common["device"], engine.folder)
    race.map()
    for search in (((1920, 1080), 1), ((1920, 1080), 40), ((6000, 4000), 1), ((6000, 4000), 1, True)):
        race.find(*search)
    race.shifts()
    race.fuse()
