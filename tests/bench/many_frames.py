"""Stitch's time and memory for ten and for a hundred frames: many_frames.py COMMAND [WIDTH]"""

import json
import os
import subprocess
import sys
import tempfile
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import cv2
import numpy as np

# The frames are rendered at this size, and then enlarged.
SIZE, FOCAL = (1500, 1000), 6000


def noisy_wall():
    """Of longitudes and latitudes, at 3000 pixels to a radian."""
    random, size = np.random.default_rng(0), (6400, 4400)
    octaves = (random.random((size[1] // cell, size[0] // cell, 3), np.float32) for cell in (3, 8, 25, 100))
    return np.uint8(sum(cv2.resize(octave, size, interpolation=cv2.INTER_LINEAR) for octave in octaves) * 60)


def write_view(wall, path, yaw, pitch, width):
    x, y = np.meshgrid(*(np.arange(side, dtype=np.float32) + 0.5 - side / 2 for side in SIZE))
    y, z = y * np.cos(pitch) - FOCAL * np.sin(pitch), y * np.sin(pitch) + FOCAL * np.cos(pitch)
    places = (3200 + 3000 * (np.arctan2(x, z) + yaw), 2200 + 3000 * np.arctan2(y, np.hypot(x, z)))
    view = cv2.remap(wall, *map(np.float32, places), cv2.INTER_CUBIC)
    cv2.imwrite(str(path), cv2.resize(view, (width, width * 2 // 3), interpolation=cv2.INTER_CUBIC))


def report(command, wall, columns, rows, width):
    with tempfile.TemporaryDirectory() as folder, ThreadPoolExecutor(os.cpu_count()) as pool:
        angles = [
            (0.17 * (x - columns / 2 + 0.5), 0.115 * (y - rows / 2 + 0.5)) for x in range(columns) for y in range(rows)
        ]
        paths = [Path(folder, f"{number}.jpg") for number in np.random.default_rng(1).permutation(len(angles))]
        list(pool.map(lambda path, one: write_view(wall, path, *one, width), paths, angles))
        start, result = time.perf_counter(), Path(folder, "result.jpg")
        with subprocess.Popen([command, "stitch", "--save", result, folder], stdout=subprocess.PIPE) as process:
            lines = list(map(json.loads, process.stdout))
            peak = os.wait4(process.pid, 0)[2].ru_maxrss / 1024
        seconds = time.perf_counter() - start
        assert all("error" not in line for line in lines), lines
        height, across = cv2.imread(str(result), cv2.IMREAD_REDUCED_GRAYSCALE_8).shape
    beyond = peak - 4 * 64 * across * height / 2**20
    print(
        f"{len(paths)} frames to {8 * across} × {8 * height}: {seconds:.1f} s, {peak:.0f} MiB, {beyond:.0f} beyond the result"
    )


if __name__ == "__main__":
    for grid in ((5, 2), (10, 10)):
        report(sys.argv[1], noisy_wall(), *grid, int(sys.argv[2]) if sys.argv[2:] else 6000)
