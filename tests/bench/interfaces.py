"""Times a job as a user waits for it, and its floor: through Script-Fu, in a dialog, or by the command."""

import contextlib
import json
import os
import shutil
import statistics
import subprocess
import sys
import time
from pathlib import Path

import cv2
import numpy as np
import tifffile
from PIL import Image

from timing import once

sys.path.append(str(Path(__file__).parents[1] / "gimp"))
from desktop import new_desktop  # noqa: E402
from driver import DEFAULTS, V3, Gimp, GimpError, scheme, wait_until  # noqa: E402

# GIMP's numbers for 8 and 16 bits with a tone curve, and for linear floats.
PRECISIONS = {"8": 150, "16": 250, "float": 600}


def in_turns(*actions):
    """The low median of each action's own timings: of two to five turns, as far as a second and a half allows."""
    turns = []
    while len(turns) < 2 or (len(turns) < 5 and np.sum(turns[1:]) < 1.5):
        turns.append([action() for action in actions])
    return [statistics.median_low(times) for times in zip(*turns)]


def with_alpha(picture):
    return picture if picture.shape[2] == 4 else cv2.cvtColor(picture, cv2.COLOR_BGR2BGRA)


def as_rgb(picture):
    conversion = {3: cv2.COLOR_BGR2RGB, 4: cv2.COLOR_BGRA2RGBA}.get(picture.shape[2])
    return cv2.cvtColor(picture, conversion) if conversion else picture


def used_gimp(folder, start=Gimp):
    """With empty caches of ours, in a GIMP that has been quit before, which is when it saves those of its colours."""
    caches = {"XDG_CACHE_HOME": str(folder / "cache"), "CUDA_CACHE_PATH": str(folder / "nvidia")}
    with Gimp(folder / "earlier", caches) as earlier:
        earlier.quit()
    return start(folder, caches)


class ScriptFu:
    def __init__(self, build, device, folder):
        self.build, self.device, self.folder, self.gimp = build, device, folder, None
        plug_in = folder / "profile/plug-ins/transfer-floor"
        plug_in.mkdir(parents=True)
        shutil.copy(build / "tests/transfer-floor", plug_in)

    @contextlib.contextmanager
    def started(self):
        with used_gimp(self.folder) as self.gimp:
            yield

    def cells(self, name, job, forms):
        gimp = self.gimp
        loaded, *_ = gimp.open(*map(as_rgb, job.layers))
        for depth, alpha in forms:
            image = gimp.call("gimp-image-duplicate", loaded)
            gimp.call("gimp-image-undo-disable", image)
            if depth != "8":
                gimp.call("gimp-image-convert-precision", image, PRECISIONS[depth])
            for layer in gimp.layers(image) if alpha else ():
                gimp.call("gimp-layer-add-alpha", layer)
            if job.selection:
                gimp.call("gimp-image-select-ellipse", image, 2, *job.selection)
            yield self.time(name, job, image)
            gimp.call("gimp-image-delete", image)
        for image in gimp.images():
            gimp.call("gimp-image-delete", image)
        for file in self.folder.glob("*.xcf"):
            file.unlink()

    @contextlib.contextmanager
    def copy_of(self, image):
        copy = self.gimp.call("gimp-image-duplicate", image)
        yield copy
        self.gimp.call("gimp-image-delete", copy)

    def floor_call(self, image, written=(0, 1, 1), mode=1):
        names, values = ("run-mode", "image", "count", "width", "height"), (mode, image, *written)
        return f"(transfer-floor {' '.join(f'#:{key} {value}' if V3 else str(value) for key, value in zip(names, values))})"

    def time(self, name, job, image):
        gimp, written = self.gimp, [0, 1, 1]

        def ours():
            with self.copy_of(image) as copy:
                lowest, *others = layers = gimp.layers(copy)[::-1]
                options = job.options | {"device": self.device} | ({job.second: others[0]} if job.second else {})
                # Script-Fu would take longer to print the results.
                seconds, _ = once(
                    lambda: gimp.send(f"(define results {gimp.filter_call(name, copy, lowest, options)})")
                )
                results = gimp.evaluate("results") if name != "find" else None
                if name in ("align", "merge", "stitch"):
                    assert not results[-2], "a layer was skipped"
                if name != "find":
                    made = others if name == "align" else results[:1]
                    assert name == "align" or made[0] not in layers
                    sides = (gimp.call(f"gimp-drawable-{'get-' * V3}{side}", made[0]) for side in ("width", "height"))
                    written[:] = len(made), *sides
                return seconds

        def floor():
            with self.copy_of(image) as copy:
                return once(lambda: gimp.send(self.floor_call(copy, written)))[0]

        return in_turns(ours, floor)


class Dialog(ScriptFu):
    """From the call until a picture is on the screen, with the settings that the dialog opens with."""

    @contextlib.contextmanager
    def started(self):
        def start(folder, caches):
            return new_desktop(folder, framebuffer=folder, **caches)

        with used_gimp(self.folder, start) as desktop:
            self.desktop, self.gimp = desktop, desktop.gimp
            pixels = np.memmap(self.folder / "Xvfb_screen0", np.uint8, "r")[-1280 * 900 * 4 :]
            self.screen = pixels.view(np.uint32).reshape(900, 1280)[::16, ::16]
            yield

    def shows_colours(self):
        """More of them than the windows' frames, text and thumbnails have."""
        return len(np.unique(self.screen)) > 220

    def until_shown(self, call, program):
        wait_until(lambda: not self.shows_colours(), "the last dialog to go")
        start = time.perf_counter()
        self.gimp.post(call)
        while not self.shows_colours():
            assert time.perf_counter() - start < 60, "no preview came"
            time.sleep(0.005)
        seconds = time.perf_counter() - start
        while self.gimp.plug_in_processes(program, folder=program):
            self.desktop.xdotool("key", "Escape")
            time.sleep(0.1)
        with contextlib.suppress(GimpError):
            self.gimp.answer()
        return seconds

    def time(self, name, job, image):
        lowest = self.gimp.layers(image)[-1]
        self.gimp.choose(image, lowest)
        if V3:
            call = self.gimp.filter_call(name, image, lowest, {"run_mode": 0})
        else:
            call = f"(plug-in-correlate-{name} 0 {image} {lowest} {' '.join(map(scheme, DEFAULTS[name].values()))})"
        return in_turns(
            lambda: self.until_shown(call, "correlate"),
            lambda: self.until_shown(self.floor_call(image, mode=0), "transfer-floor"),
        )


class Command:
    """From files to files of the same kind: JPEG for 8 bits, PNG for those with alpha, and otherwise TIFF."""

    # As the command's own.
    SAVING = {"jpg": "[Q=90]", "png": "[compression=1,filter=up]", "tif": ""}

    def __init__(self, build, device, folder):
        self.build, self.device, self.folder = build, device, folder
        self.program = os.environ.get("CORRELATE_COMMAND", build / "plugin/command/gimp-correlate")

    def started(self):
        return contextlib.nullcontext()

    def stored(self, picture, number, depth, alpha):
        picture = with_alpha(picture) if alpha else picture
        if depth == "8":
            path = self.folder / f"{number}.{'png' if picture.shape[2] == 4 else 'jpg'}"
            cv2.imwrite(str(path), picture, [cv2.IMWRITE_JPEG_QUALITY, 92])
            return path
        # With noise in the lower bits too, or they would be unduly easy to compress.
        deep = as_rgb(picture).astype(np.uint16) * 257
        deep[..., :3] ^= np.random.default_rng(0).integers(0, 256, (picture.shape[1], 3), np.uint16)
        if depth == "float":
            deep = np.float32(np.linspace(0, 1, 65536) ** 2.2)[deep]
        path = self.folder / f"{number}.tif"
        extras = ["unassalpha"] * (picture.shape[2] - 3)
        tifffile.imwrite(path, deep, photometric="rgb", extrasamples=extras)
        return path

    def cells(self, name, job, forms):
        for depth, alpha in forms:
            files = [self.stored(picture, number, depth, alpha) for number, picture in enumerate(job.layers)]
            yield self.time(name, job, files)
            for file in files:
                file.unlink()

    def time(self, name, job, files):
        kind, results, written = files[0].suffix[1:], self.folder / "results", []
        words = [self.program, name, "--device", self.device]
        words += [f"--{key.replace('_', '-')}={value}" for key, value in job.options.items()]
        words += [f"--{job.second}", files[1], files[0]] if job.second else files
        words += ["--selection", ",".join(map(str, job.selection))] if job.selection else []
        if name in ("map", "align"):
            words += ["--output-dir", results, "--format", kind]
        elif name != "find":
            words += ["--save", results / f"result.{kind}"]

        def run(words):
            shutil.rmtree(results, ignore_errors=True)
            results.mkdir()
            return once(lambda: subprocess.run(words, check=True, stdout=subprocess.PIPE).stdout)

        def ours():
            seconds, lines = run(words)
            assert all("error" not in json.loads(line) for line in lines.splitlines())
            written[:] = results.iterdir()
            written.append(size_of(written[0]) if written else (1, 1))
            return seconds

        def floor():
            *names, size = written
            outputs = (f"{name}{self.SAVING[kind]}" for name in names)
            return run([self.build / "tests/coding-floor", *files, "--", *map(str, size), *outputs])[0]

        return in_turns(ours, floor)


def size_of(path):
    if path.suffix == ".tif":
        with tifffile.TiffFile(path) as file:
            return file.pages[0].shape[1::-1]
    with Image.open(path) as picture:
        return picture.size


INTERFACES = {"script": ScriptFu, "dialog": Dialog, "command": Command}
