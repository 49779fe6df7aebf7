"""Merge with its defaults, from files to files, held to what each picture needs: merge_quality.py COMMAND [NAME...]

The real pictures are in CORRELATE_TEST_IMAGES. Each check yields what it measured, and the most that this may be.
"""

import os
import subprocess
import sys
import tempfile
from pathlib import Path

import cv2
import numpy as np
from PIL import Image

import merge_scenes
from photographs import SMALL

IMAGES = Path(os.environ.get("CORRELATE_TEST_IMAGES", "/nowhere"))
CHECKS = {}


def read(path):
    return cv2.imread(str(path), cv2.IMREAD_UNCHANGED)


class Case:
    def __init__(self, command, folder, name):
        self.command, self.folder = command, folder
        self.files = sorted(IMAGES.glob(f"{name}/*"))
        self.frames = [read(path) for path in self.files]
        self.right = next(map(read, IMAGES.glob(f"{name}-right.*")), None)

    def merged(self, method, *options, files=None, suffix=".png"):
        result = self.folder / f"result{suffix}"
        result.unlink(missing_ok=True)
        words = [self.command, "merge", "--method", method, *options, "--save", result, *(files or self.files)]
        subprocess.run(words, check=True, capture_output=True)
        return read(result)

    def in_other_orders(self, method, result):
        shuffled = list(np.random.default_rng(0).permutation(self.files))
        others = (self.merged(method, files=files) for files in (self.files[::-1], shuffled))
        return "levels of difference in other orders", max(difference(result, one).max() for one in others), 1


def check(name):
    return lambda function: CHECKS.setdefault(name, function)


def difference(one, other):
    if one.shape[:2] != other.shape[:2]:
        return np.array([[255.0]])
    return np.abs(np.float32(one[..., :3]) - other[..., :3]).max(2)


def grey(picture):
    return cv2.cvtColor(np.float32(picture[..., :3]), cv2.COLOR_BGR2GRAY)


def band(values, fine, coarse):
    return cv2.GaussianBlur(values, (0, 0), fine) - cv2.GaussianBlur(values, (0, 0), coarse)


def unlikeness(one, other):
    return 1 - np.corrcoef(one.ravel(), other.ravel())[0, 1]


def percent(where):
    return 100 * np.mean(where)


def laid_on(picture, target):
    """By the affine map that OpenCV's ECC finds."""
    pose, stop = np.eye(2, 3, dtype=np.float32), (cv2.TERM_CRITERIA_COUNT, 30, 0)
    for blur in (6, 1):
        pose = cv2.findTransformECC(
            *(cv2.GaussianBlur(grey(one), (0, 0), blur) for one in (target, picture)), pose, cv2.MOTION_AFFINE, stop
        )[1]
    flags = cv2.INTER_LANCZOS4 | cv2.WARP_INVERSE_MAP
    return cv2.warpAffine(picture, pose, target.shape[1::-1], flags=flags, borderMode=cv2.BORDER_REPLICATE)


@check("man-at-window")
def one_clean_moment(case):
    result, man = case.merged("exposure"), np.s_[90:600, 680:840]
    details = (band(np.log(grey(one) + 8), 1, 6)[man] for one in (result, case.frames[1]))
    yield "unlikeness of the man to the middle frame", unlikeness(*details), 0.15
    yield case.in_other_orders("exposure", result)


@check("cloudy-street")
def a_sky_with_clouds(case):
    result, darkest = case.merged("exposure"), case.frames[0]
    white = [percent(one.min(2) >= 254) for one in (result, darkest)]
    yield "% of pure white beyond the darkest frame's", white[0] - white[1], 1
    clouds = [band(grey(one), 3, 20)[10:110, 260:480] for one in (result, darkest)]
    yield "unlikeness of the clouds", unlikeness(*clouds), 0.1
    yield "share of their contrast that is lost", 1 - clouds[0].std() / clouds[1].std(), 0.5
    depth = cv2.distanceTransform(np.uint8(grey(darkest) > 150), cv2.DIST_L2, 3)
    halo = np.median(grey(result)[(depth > 2) & (depth < 12)]) - np.median(grey(result)[(depth > 30) & (depth < 50)])
    yield "levels of halo at the skyline", abs(halo), 5


@check("sunlit-room")
def a_still_scene_has_no_ghosts(case):
    result, indoors = case.merged("exposure"), np.s_[:, :360]
    for reference in ((), ("--reference", case.files[1])):
        removed, kept = (case.merged("exposure", "--ghosts", ghosts, *reference) for ghosts in ("remove", "keep"))
        yield "% of the room that removing ghosts changes", percent(difference(removed, kept)[indoors] > 4), 0.1
    ratios = [grey(one)[:3].mean() / grey(one)[12:20].mean() for one in (result, case.frames[2])]
    yield "darkening along the top", 1 - ratios[0] / ratios[1], 0.05


@check("deep-pcb")
@check("fly-in-amber")
def one_picture_in_any_order(case):
    yield case.in_other_orders("focus", case.merged("focus"))


@check("cathedral")
def people_are_whole(case):
    result = grey(case.merged("clean"))
    frames = np.array([cv2.GaussianBlur(grey(frame), (0, 0), 1) for frame in case.frames])
    errors = np.abs(cv2.GaussianBlur(result, (0, 0), 1) - frames)
    yield "% that is like no frame", percent(errors.min(0) > 12), 0.05
    # Where one frame gives way to another, the two must show the same.
    owners = np.array([cv2.blur(error, (3, 3)) for error in errors]).argmin(0)
    own, next_one = (np.take_along_axis(frames, labels[None], 0)[0] for labels in (owners, np.roll(owners, 2, 0)))
    cut = np.uint8(np.abs(own - next_one)[2:] > 50)
    yield (
        "pixels along the longest cut through a person",
        cv2.connectedComponentsWithStats(cut)[2][1:, 4].max(initial=0),
        20,
    )


@check("mountain")
def a_panorama_keeps_its_tones(case):
    result = case.merged("seams")
    pictures = result[result[..., 3] == 255][:, :3], np.reshape(case.frames, (-1, 3))
    for what, is_lost in (("burnt out", lambda one: one.min(1) >= 250), ("black", lambda one: one.max(1) <= 8)):
        yield f"% {what} beyond the frames'", percent(is_lost(pictures[0])) - percent(is_lost(pictures[1])), 2


@check("reported/deep-stack")
def each_part_is_sharp(case):
    result, shortfalls = laid_on(case.merged("focus"), case.right), []
    frames = [laid_on(frame, case.right) for frame in case.frames]
    for left in range(40, 520, 80):
        part = np.s_[40:-40, left : left + 80]
        ours, *theirs = (cv2.PSNR(one[part], case.right[part]) for one in (result, *frames))
        shortfalls.append(max(theirs) - ours)
    yield "dB short of a part's sharpest frame", max(shortfalls), 2


@check("reported/hot-pixels")
def hot_pixels_leave_no_trails(case):
    def specks(picture):
        return cv2.connectedComponents(np.uint8(grey(picture) - grey(cv2.medianBlur(picture, 5)) > 50))[0]

    yield "specks beyond the right picture's", specks(case.merged("focus")) - specks(case.right), 0


@check("reported/bright-windows")
def windows_are_held(case):
    windows = cv2.erode(np.uint8(case.frames[0].max(2) >= 250), np.ones((7, 7))) > 0
    yield "% of the windows clipped", percent(case.merged("exposure").max(2)[windows] >= 254), 10


@check("reported/swaying-leaves")
def leaves_are_of_one_moment(case):
    result = grey(case.merged("exposure"))[:210]
    moments = [sky < 0.7 * np.median(sky) for sky in (grey(frame)[:210] for frame in case.frames)]
    leaves = min(moments, key=lambda one: percent(one != (result < 0.7 * np.median(result))))
    yield "% of leaf for sky or sky for leaf", percent(leaves != (result < 0.7 * np.median(result))), 1
    sky = cv2.erode(np.uint8(~leaves), np.ones((7, 7)))
    usual = cv2.GaussianBlur(result * sky, (0, 0), 10) / (cv2.GaussianBlur(np.float32(sky), (0, 0), 10) + 1e-9)
    yield "% of the sky that is blotched", percent(np.abs(result - usual)[sky > 0] > 8), 0.2


@check("reported/crowd")
def no_silhouettes(case):
    change = cv2.blur(np.float32(case.merged("clean")) - case.right, (15, 15))
    yield (
        "levels of the strongest silhouette",
        np.abs(change - cv2.GaussianBlur(change, (0, 0), 30))[8:-8, 8:-8].max(),
        3,
    )


@check("reported/side-lit-tiles")
def tiles_are_level(case):
    result, right = grey(case.merged("seams"))[5:-5], grey(case.right)[5:-5]
    levels = [result[:, x : x + 40].mean() / right[:, x : x + 40].mean() for x in range(5, right.shape[1] - 50, 40)]
    yield "% from the darkest part to the lightest", 100 * (max(levels) / min(levels) - 1), 6


@check("reported/header-on-footer")
@check("reported/fixed-sidebar")
def pixel_for_pixel(case):
    yield "levels of difference", difference(case.merged("seams"), case.right).max(), 0


@check("hdr")
def true_light(case):
    for seed in range(3):
        light, times, frames = merge_scenes.bracket_with_s_curve(cv2.imread(str(SMALL[(0, 4, 9)[seed]])), seed)
        files = [case.folder / f"frame{index}.png" for index in range(len(frames))]
        for path, frame, seconds in zip(files, frames, times):
            exif = Image.Exif()
            exif[0x829A] = float(seconds)
            Image.fromarray(frame[..., ::-1]).save(path, exif=exif)
        ours = case.merged("hdr", "--motion", "none", files=files, suffix=".tif")
        response = cv2.createCalibrateDebevec().process(frames, times)
        peer = cv2.createMergeDebevec().process(frames, times, response)
        errors = [np.log2(grey(one) / grey(light) + 1e-9) for one in (ours, peer)]
        yield "% that is over 0.1 stop off", percent(np.abs(errors[0] - np.median(errors[0])) > 0.1), 5
        shadows = grey(light) < np.percentile(grey(light), 10)
        noises = [(error - cv2.blur(error, (5, 5)))[shadows].std() for error in errors]
        yield "noise in the shadows, over MergeDebevec's", noises[0] / noises[1], 1


def failures(command, names):
    for name in names:
        if name != "hdr" and not IMAGES.is_dir():
            print(f"{name}: skipped, since CORRELATE_TEST_IMAGES names no folder")
            continue
        with tempfile.TemporaryDirectory() as folder:
            try:
                figures = list(CHECKS[name](Case(command, Path(folder), name)))
            except subprocess.CalledProcessError as refusal:
                figures = [("the command's exit status", refusal.returncode, 0)]
        for what, figure, most in figures:
            print(f"{name}: {what}: {figure:.3g}, of at most {most}{'' if figure <= most else ': FAILED'}", flush=True)
            if not figure <= most:
                yield name


if __name__ == "__main__":
    if failed := set(failures(sys.argv[1], sys.argv[2:] or CHECKS)):
        sys.exit("Merge falls short on " + ", ".join(sorted(failed)))
