"""How long Replace, graft and tile take on 24 megapixels by the command."""

import shutil

import cv2
import numpy as np

import retouch_scenes as scenes
from from_files import as_jpegs, find_command, timed
from photographs import LARGE

FACE = (2700, 1700, 500, 600)


def pictures():
    random = np.random.default_rng(0)
    photograph = scenes.noisy(
        cv2.resize(cv2.imread(str(LARGE[4])), (6000, 4000), interpolation=cv2.INTER_CUBIC), random, 2
    )
    other = cv2.warpAffine(
        photograph, cv2.getRotationMatrix2D((3000, 2000), 1, 1.01), (6000, 4000), flags=cv2.INTER_CUBIC
    )
    return {
        "photograph": photograph,
        "holes": scenes.pasted_on(photograph, scenes.badge(64), 100, random)[0],
        "other": np.uint8(other * np.float32(0.9)),
        "edit": scenes.edited_elsewhere(photograph, random, 0.35)[0],
        "bricks": cv2.resize(scenes.bricks(random, 1000, angle=3), (6000, 6000))[:4000],
    }


def report_command(command, device, folder):
    named = pictures()
    files = dict(zip(named, as_jpegs(named.values(), folder, "retouched")))
    cv2.imwrite(str(folder / "badge.png"), scenes.badge(64))
    jobs = {
        "erase 100 things of 64²": ("replace", "--pattern", folder / "badge.png", files["holes"]),
        "graft a selection": ("graft", "--source", files["other"], "--selection", str(FACE)[1:-1], files["photograph"]),
        "graft the changes": ("graft", "--source", files["edit"], "--area", "changes", files["photograph"]),
        "a tile of bricks": ("tile", files["bricks"]),
        "a tile with no repeat": ("tile", files["photograph"]),
    }
    for what, words in jobs.items():
        seconds, _ = timed(command, *words, "--device", device, "--overwrite", "--save", folder / "ours.jpg", runs=3)
        print(f"  {what}, JPEG of 6000×4000: {seconds:.2f} s", flush=True)
    if shutil.which("gmic"):
        cv2.imwrite(str(folder / "mask.png"), 255 * np.uint8((named["holes"] != named["photograph"]).any(2)))
        words = (files["holes"], folder / "mask.png", "inpaint[0]", "[1],11,22", "output[0]", folder / "theirs.jpg")
        print(f"  G'MIC's patch-based inpainting of those holes: {timed('gmic', *words, runs=1)[0]:.1f} s")


def report(engine, _names, _gpu):
    if command := find_command():
        report_command(command, engine.common["device"], engine.folder)
