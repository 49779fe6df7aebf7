"""What Align costs where it has to give up, and beside SIFT and Hugin on a hand-held bracket."""

import os
import shutil
import subprocess
import sys
import tempfile

import cv2
import numpy as np

import align_pictures
import jobs
from align_kinds import tiles
from align_peers import sift_features, sift_homography
from library import Library
from photographs import LARGE
from timing import median_seconds

STRIP = """
import resource, sys, numpy as np
from library import Library
library, strip = Library(*sys.argv[1:]), np.random.default_rng(0).random((30000, 2), np.float32)
library.align([strip[:4096].reshape(64, 128), strip[4096:8192].reshape(64, 128)], "auto")
before = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss
library.align([strip[:, :1], strip[:, 1:]], "auto")
print((resource.getrusage(resource.RUSAGE_SELF).ru_maxrss - before) // 1024)
"""


def giving_up(library):
    scene, other = (np.uint8(255 * jobs.landscape(6000, 4000, seed).clip(0, 1)) for seed in (4, 5))
    caption = np.zeros((60, 400, 2), np.uint8)
    caption[..., 1] = cv2.putText(caption[..., 1].copy(), "Summer 2024", (8, 45), cv2.FONT_HERSHEY_SIMPLEX, 1.6, 255, 3)
    print("\nGiving up on a layer, with a reference of 6000×4000:")
    for title, layer, feature in (
        ("another picture", other, None),
        ("a caption of 400×60", caption, None),
        ("a selection of 32×32", other, (3000, 2000, 32, 32)),
    ):
        told = []
        for motion in ("shift", "similarity", "auto"):
            seconds, rows = median_seconds(
                lambda a=layer, m=motion, f=feature: library.align([scene, a], m, feature=f), 3
            )
            assert rows == [None], rows
            told.append(f"{motion} {seconds:.2f} s")
        print(f"  {title}: {', '.join(told)}")


def many_tiles(library):
    path, times = next(path for path in LARGE if path.stem == "Wood"), []
    for columns, rows in ((5, 2), (10, 10)):
        case = tiles(np.random.default_rng(1), columns, rows, path)
        seconds, found = median_seconds(lambda case=case: library.align(case.frames, **case.options), 3)
        assert all(found) and all(np.allclose(one.matrix, truth) for one, truth in zip(found, case.truths))
        times.append(seconds)
    print(f"Unplaced tiles of 200×200: 10 take {times[0]:.2f} s, 100 take {times[1]:.2f} s, {times[1] / times[0]:.1f}×")


def bracket(library):
    names = [f"handheld-bracket/{number}.jpeg" for number in (4, 6, 7)]
    frames = [np.ascontiguousarray(align_pictures.read(name)) for name in names]
    seconds, rows = median_seconds(lambda: library.align(frames, "auto"))
    assert all(rows)

    def by_sift():
        # At half the size, as Hugin does.
        fixed, *others = (sift_features(cv2.pyrDown(frame)) for frame in frames)
        return [sift_homography(fixed, moving) for moving in others]

    peers = {"SIFT": by_sift}
    with tempfile.NamedTemporaryFile(suffix=".pto") as project:
        if shutil.which("align_image_stack"):
            command = ["align_image_stack", "-p", project.name, *(align_pictures.FOLDER / name for name in names)]
            peers["align_image_stack"] = lambda: subprocess.run(command, check=True, capture_output=True)
        times = {peer: median_seconds(run, 3)[0] for peer, run in peers.items()}
    told = "".join(f"; {peer} {time:.2f} s, {time / seconds:.1f}×" for peer, time in times.items())
    print(f"A hand-held bracket of three: {seconds:.2f} s{told}")


def compare_effort(engine, _names, _gpu):
    arguments = str(engine.build), engine.common["device"]
    library = Library(*arguments)
    giving_up(library)
    grown = subprocess.check_output(
        [sys.executable, "-c", STRIP, *arguments], env={**os.environ, "PYTHONPATH": sys.path[0]}, text=True
    )
    print(f"Two layers of 1×30000 take {int(grown)} MiB more memory than two of 128×64")
    many_tiles(library)
    if align_pictures.FOLDER.is_dir():
        bracket(library)
