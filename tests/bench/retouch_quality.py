"""Replace, graft and tile with their defaults, from files to files: retouch_quality.py COMMAND [NAME...]

Each check yields what it measured, and the most that this may be.
"""

import argparse
import json
import subprocess
import sys
import tempfile
from pathlib import Path

import cv2
import numpy as np

import retouch_scenes as scenes
from photographs import LARGE


class Trial:
    def __init__(self, options, folder):
        self.options, self.folder, self.random = options, folder, np.random.default_rng(options.seed)

    def run(self, verb, picture, *words, **others):
        """The line, and the picture if the verb makes one. `others` are pictures for the options of those names."""
        for name, pixels in {"picture": picture, **others}.items():
            cv2.imwrite(str(self.folder / f"{name}.png"), pixels, [cv2.IMWRITE_PNG_COMPRESSION, 0])
        result = self.folder / "result.png"
        words += tuple(word for name in others for word in (f"--{name}", self.folder / f"{name}.png"))
        words += () if verb == "find" else ("--overwrite", "--save", result)
        done = subprocess.run(
            [self.options.command, verb, *words, self.folder / "picture.png"], check=True, capture_output=True
        )
        return json.loads(done.stdout), cv2.imread(str(result)) if verb != "find" else None

    def keep(self, name, *pictures):
        if self.options.keep:
            cv2.imwrite(str(self.options.keep / f"{name}.png"), np.hstack(pictures))

    def by_gmic(self, picture, mask):
        for name, pixels in (("holed", picture), ("mask", 255 * mask)):
            cv2.imwrite(str(self.folder / f"{name}.png"), pixels)
        words = ["gmic", "holed.png", "mask.png", "inpaint_matchpatch[0]", "[1]", "output[0]", "gmic.png"]
        subprocess.run(words, check=True, capture_output=True, cwd=self.folder)
        return cv2.imread(str(self.folder / "gmic.png"))

    def photographs(self, width):
        for path in LARGE[self.options.seed % 2 :: 2]:
            picture = cv2.imread(str(path))
            yield (
                path.stem,
                cv2.resize(
                    picture, (width, width * picture.shape[0] // picture.shape[1]), interpolation=cv2.INTER_AREA
                ),
            )


def detail(picture):
    grey = np.float32(picture).mean(2)
    return grey - cv2.GaussianBlur(grey, (0, 0), 2)


def root_mean_square(values):
    return np.sqrt(np.mean(np.square(np.float32(values))))


def erase(trial):
    random = trial.random
    regular = {
        "bricks": scenes.bricks(random, angle=4),
        "fence": scenes.fence(random, slant=0.1),
        "cloth": scenes.cloth(random, angle=20),
        "brick": scenes.small("brick.png"),
    }
    others = {name: scenes.small(f"{name}.png") for name in ("grass", "gravel", "chelsea", "coffee")} | dict(
        trial.photographs(1200)
    )
    for name, truth in (regular | others).items():
        badge = scenes.badge(64 if len(truth) > 600 else 40)
        picture, corners = scenes.pasted_on(truth, badge, 10, random)
        line, result = trial.run("replace", picture, pattern=badge)
        holes = np.uint8((picture != truth).any(2))
        inside = cv2.erode(holes, np.ones((5, 5))) > 0
        yield f"{name}: copies missed", len(corners) - len(line["matches"]), 0
        # Each hole has one vote, or the one on an edge would decide.
        count, labels = cv2.connectedComponents(np.uint8(inside))
        ours, true = detail(result), detail(truth)
        strength = np.median(
            [root_mean_square(ours[labels == one]) / root_mean_square(true[labels == one]) for one in range(1, count)]
        )
        yield f"{name}: % of the texture's strength gained", 100 * strength - 100, 30
        yield f"{name}: % of it lost", 100 - 100 * strength, 25
        if name in regular:
            peers = [cv2.inpaint(picture, holes, 3, method) for method in (cv2.INPAINT_TELEA, cv2.INPAINT_NS)]
            error, *theirs = (root_mean_square((np.int16(one) - truth)[holes > 0]) for one in (result, *peers))
            yield f"{name}: error over that of OpenCV's inpaint", error / min(theirs), 1
        peer = [trial.by_gmic(picture, cv2.dilate(holes, np.ones((3, 3))))] if trial.options.gmic else []
        trial.keep(f"erase-{name}", picture, result, *peer)


def changes(trial):
    pictures = dict(trial.photographs(1600)) | {
        name: scenes.small(f"{name}.png") for name in ("motorcycle_left", "ihc")
    }
    errors = []
    for number, (name, picture) in enumerate(pictures.items()):
        source, edit, mask = scenes.edited_elsewhere(picture, trial.random, (0.5, 0.64, 0.8)[number % 3])
        _, result = trial.run("graft", picture, "--area", "changes", source=source)
        visible = mask & (np.abs(np.int16(edit) - picture).max(2) > 20)
        changed = (result != picture).any(2)
        yield f"{name}: % of the edit left behind", 100 * np.mean(~changed[visible]), 1
        yield f"{name}: % of the other pixels changed", 100 * np.mean(changed[~mask]), 0.2
        _, kept = trial.run("graft", picture, "--area", "changes", "--colors", "keep", source=source)
        errors.append([np.abs(cv2.blur(np.float32(one) - edit, (9, 9)))[mask].mean() for one in (result, kept)])
        trial.keep(f"changes-{name}", result, np.uint8(255 * np.dstack([mask, changed, changed])))
    yield "error of the edits' colours, over that if they are kept", np.divide(*np.sum(errors, 0)), 1


def wrap_visibility(tile):
    """The largest step across the wrap, over the largest across any other line; sharp, and blurred along it."""
    worst = 0
    for picture in (tile, tile.swapaxes(0, 1)):
        steps = np.float32(picture) - np.roll(picture, 1, 0)
        for along in (steps, cv2.blur(steps, (15, 1))):
            sizes = np.abs(along).mean((1, 2))
            worst = max(worst, sizes[0] / sizes[1:].max())
    return worst


def tile(trial):
    random, turned = trial.random, lambda angle, *steps: np.array(steps) * np.exp(1j * np.radians(angle))
    textures = {
        "bricks": (scenes.bricks(random, angle=7, slant=0.12), turned(7, 31 + 23j, -31 + 23j)),
        "fence": (scenes.fence(random, angle=-3), turned(-3, 19 + 19j, -19 + 19j)),
        "cloth": (scenes.cloth(random, angle=24, slant=-0.08), turned(24, 41.3, 41.3j)),
        "grass": (scenes.small("grass.png"), []),
        "gravel": (scenes.small("gravel.png"), []),
        "brick": (scenes.small("brick.png"), None),
    }
    for name, (texture, steps) in textures.items():
        picture = scenes.side_lit(texture)
        for size in (0, 200):
            line, result = trial.run("tile", picture, "--size", str(size))
            yield f"{name}, {size}: the wrap over the strongest other line", wrap_visibility(result), 1
            yield f"{name}, {size}: pixels short of the size", size - min(result.shape[:2]), 0
            nine = np.tile(result, (900 // len(result) + 1, 900 // result.shape[1] + 1, 1))[:900, :900]
            trial.keep(f"tile-{name}-{size}", cv2.resize(picture, (900, 900)), nine)
        yield (
            f"{name}: % of the texture's strength lost",
            100 - 100 * detail(result).std() / result.mean() / (detail(texture).std() / texture.mean()),
            15,
        )
        if steps is not None:
            found = np.reshape(line["lattice"], (-1, 2)) @ (1, 1j)
            yield f"{name}: steps too many or too few", abs(len(found) - len(steps)), 0
        if steps is not None and len(found) == len(steps) == 2:
            yield (
                f"{name}: pixels that a step is off",
                max(np.abs(step - np.append(found, -found)).min() for step in steps),
                0.3,
            )


def find(trial):
    coins = scenes.small("coins.png")
    for x, y, side in ((72, 166, 60), (128, 98, 54), (16, 28, 56), (244, 170, 58)):
        line, _ = trial.run("find", coins, "--automatic", pattern=coins[y : y + side, x : x + side])
        middles = [(int(match["y"]) + side // 2, int(match["x"]) + side // 2) for match in line["matches"]]
        on_coins = sum(cv2.blur(coins, (15, 15))[middle][0] > 100 for middle in middles)
        yield f"coins, from {x}, {y}: missed", 24 - on_coins, 2
        yield f"coins, from {x}, {y}: other things found", len(middles) - on_coins, 0
    for _ in range(3):
        sky, spots = scenes.dusty_sky(trial.random)
        x, y = spots[0] - (22, 18)
        line, _ = trial.run("find", sky, "--automatic", pattern=sky[y : y + 40, x : x + 42])
        found = sum(
            any(np.hypot(match["x"] + 22 - left, match["y"] + 18 - top) < 6 for match in line["matches"])
            for left, top in spots
        )
        yield "dust: spots missed of 12", len(spots) - found, 1
        yield "dust: other things found", len(line["matches"]) - found, 0


CHECKS = {check.__name__: check for check in (erase, changes, tile, find)}


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("command", type=lambda name: Path(name).absolute())
    parser.add_argument("names", nargs="*", default=list(CHECKS))
    parser.add_argument("--seed", type=int, default=0, help="an odd one takes the other half of the photographs")
    parser.add_argument("--keep", type=Path, help="a folder for the pictures")
    parser.add_argument("--gmic", action="store_true", help="keep what its inpainting gives too")
    options = parser.parse_intermixed_args()

    failed = []
    for name in options.names:
        with tempfile.TemporaryDirectory() as folder:
            for what, figure, most in CHECKS[name](Trial(options, Path(folder))):
                print(
                    f"{name}: {what}: {figure:.3g}, of at most {most}{'' if figure <= most else ': FAILED'}", flush=True
                )
                failed += [] if figure <= most else [name]
    return "Retouching falls short on " + ", ".join(sorted(set(failed))) if failed else None


if __name__ == "__main__":
    sys.exit(main())
