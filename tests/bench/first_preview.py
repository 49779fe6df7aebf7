"""How long Align's and Stitch's dialogs take to show their first results."""

import sys
import time
from pathlib import Path

import cv2
import numpy as np
from PIL import ImageGrab

from resampling import TILTS, colour_scene

sys.path.append(str(Path(__file__).parents[1] / "gimp"))
from desktop import new_desktop  # noqa: E402
from pictures import tilted  # noqa: E402
from spheres import Camera, room  # noqa: E402


def time_one_opening(desktop):
    """From the key that opens the dialog: the seconds until the screen first changes, and until it last does."""

    def screen():
        return ImageGrab.grab(xdisplay=desktop.environment["DISPLAY"]).reduce(4).tobytes()

    last, changes = screen(), []
    desktop.xdotool("key", "ctrl+shift+f")
    start = time.perf_counter()
    while time.perf_counter() - start < 6:
        time.sleep(0.05)
        now = screen()
        # The status bar changes too, by a little.
        difference = np.count_nonzero(np.frombuffer(now, np.uint8) != np.frombuffer(last, np.uint8))
        if difference > 3000:
            changes.append(time.perf_counter() - start)
        last = now
    return changes[0], changes[-1]


def dozen_frames():
    scene, camera = room(2000), Camera((1000, 750), 1150, distortion=-0.04, vignetting=0.2)
    views = (camera.view(scene, (yaw, pitch, 0)) for pitch in (-12, 13) for yaw in range(0, 200, 34))
    return [cv2.resize(view, (4000, 3000), interpolation=cv2.INTER_CUBIC) for view in views]


def report_dialog(folder, title, layers):
    folder.mkdir()
    with new_desktop(folder) as desktop:
        desktop.show(*layers)
        desktop.open_dialog(title)
        desktop.keys("alt+o")
        desktop.wait_for(lambda: True, "the result")
        desktop.keys("ctrl+z")
        times = []
        for _ in range(3):
            time.sleep(4)
            times.append(time_one_opening(desktop))
            desktop.keys("Escape")
            desktop.wait_for(lambda: True, "the dialog to close")
    opened, shown = np.median(times, axis=0)
    height, width = layers[0].shape[:2]
    print(f"  {title} on {len(layers)} colour layers of {width}×{height} opens in {opened:.2f} s,", end=" ")
    print(f"and has a result {shown - opened:.2f} s later")


def report(folder):
    scene = colour_scene(6000, 4000)
    report_dialog(folder / "align", "Align Layers by Content", [scene, tilted(scene, TILTS[0])])
    report_dialog(folder / "stitch", "Stitch Panorama", dozen_frames())
