"""Drives a real GIMP, 2.10 or 3, through its Script-Fu server."""

import contextlib
import itertools
import json
import os
import re
import shutil
import signal
import socket
import struct
import subprocess
import time
from dataclasses import dataclass
from pathlib import Path

import numpy as np

import xcf

VERSION = os.environ.get("CORRELATE_GIMP", "3" if shutil.which("gimp-console-3.0") else "2.10")
V3 = VERSION == "3"
SUFFIX = "3.0" if V3 else "2.10"
# The seconds after which a call has hung.
PATIENCE = 400
# Each procedure's arguments in their released order, which 2.10 depends on.
DEFAULTS = {
    "map": {
        "pattern": -1,
        "measure": "normalized",
        "extent": "same",
        "channels": "luminance",
        "min_overlap": 0.5,
        "output": "heat",
        "method": "auto",
        "device": "auto",
    },
    "find": {
        "pattern": -1,
        "measure": "normalized",
        "channels": "color",
        "threshold": 0.8,
        "max_matches": 1000,
        "min_overlap": 1,
        "max_angle": 0,
        "max_scale": 1,
        "output": "selection",
        "device": "auto",
    },
    "align": {
        "reference": -1,
        "layers": "visible",
        "motion": "shift",
        "arrangement": "stack",
        "max_shift": 0,
        "min_overlap": 0.1,
        "apply": "transform",
        "canvas": "keep",
        "device": "auto",
    },
    "merge": {
        "reference": -1,
        "layers": "visible",
        "method": "focus",
        "motion": "auto",
        "ghosts": "remove",
        "output": "layer",
        "device": "auto",
    },
    "stitch": {
        "reference": -1,
        "layers": "visible",
        "projection": "auto",
        "field_of_view": 0,
        "yaw": 0,
        "pitch": 0,
        "roll": 0,
        "canvas": "all",
        "output": "layer",
        "device": "auto",
    },
    "replace": {
        "pattern": -1,
        "replacement": -1,
        "measure": "normalized",
        "threshold": 0.8,
        "max_matches": 1000,
        "min_overlap": 1,
        "max_angle": 0,
        "max_scale": 1,
        "isolate": False,
        "lighting": "match",
        "device": "auto",
    },
    "graft": {"source": -1, "area": "selection", "motion": "auto", "colors": "match", "device": "auto"},
    "tile": {"size": 0, "lighting": "even", "device": "auto"},
}
DEFAULTS["register"] = {name: value for name, value in DEFAULTS["align"].items() if name not in ("apply", "canvas")}
# Writes any value as JSON, since Script-Fu's own printing differs between the versions.
PRELUDE = r"""
(define (json value port)
  (cond ((vector? value) (json (vector->list value) port))
        ((list? value)
         (display "[" port)
         (let loop ((rest value))
           (when (pair? rest)
             (json (car rest) port)
             (if (pair? (cdr rest)) (display "," port))
             (loop (cdr rest))))
         (display "]" port))
        ((boolean? value) (display (if value 1 0) port))
        ((or (number? value) (string? value)) (write value port))
        (else (display "null" port))))
"""


class GimpError(Exception):
    pass


def scheme(value):
    if isinstance(value, (str, Path)):
        return json.dumps(str(value), ensure_ascii=False)
    if isinstance(value, tuple):
        return "(vector " + " ".join(map(scheme, value)) + ")"
    if isinstance(value, list):
        return "(list " + " ".join(map(scheme, value)) + ")"
    return str(int(value)) if isinstance(value, bool) else str(value)


def wait_until(condition, what, seconds=120):
    deadline = time.monotonic() + seconds
    while not (result := condition()):
        assert time.monotonic() < deadline, f"gave up waiting for {what}"
        time.sleep(0.05)
    return result


@dataclass
class MapResult:
    layer: int
    x: float
    y: float
    score: float
    device: str

    @property
    def match(self):
        return self.x, self.y, self.score


class Gimp:
    def __init__(self, folder, environment=None, windows=False):
        self.folder, self.numbers = Path(folder), itertools.count()
        profile = self.folder / "profile"
        profile.mkdir(parents=True, exist_ok=True)
        # Without this, GIMP has the plug-in already.
        if plug_ins := os.environ.get("CORRELATE_PLUGIN_DIR"):
            shutil.copytree(Path(plug_ins) / "correlate", profile / "plug-ins/correlate")
        (profile / "gimprc").write_text(
            '(config-version "3.0.99")\n(show-welcome-dialog no)\n(check-updates no)\n' if V3 else ""
        )
        with socket.socket() as probe:
            probe.bind(("127.0.0.1", 0))
            self.port = probe.getsockname()[1]
        serve = f'(plug-in-script-fu-server RUN-NONINTERACTIVE "127.0.0.1" {self.port} {scheme(self.folder / "server.log")})'
        command = [f"gimp-{SUFFIX}", "-n", "-s", "-c"] if windows else [f"gimp-console-{SUFFIX}", "-i"]
        command += ["-d", *(["--batch-interpreter=plug-in-script-fu-eval"] if V3 else []), "-b", serve]
        own = {"GIMP2_DIRECTORY": str(profile), "GIMP3_DIRECTORY": str(profile), "LC_ALL": "C.UTF-8"}
        self.log = self.folder / "gimp.log"
        with self.log.open("a") as log:
            self.process = subprocess.Popen(
                command, env=os.environ | own | (environment or {}), stdout=log, stderr=log, start_new_session=True
            )
        self.connection = wait_until(self.connect, "GIMP to start")
        self.connection.setsockopt(socket.SOL_SOCKET, socket.SO_RCVTIMEO, struct.pack("ll", PATIENCE, 0))
        self.send(PRELUDE)

    def connect(self):
        assert self.process.poll() is None, self.log.read_text()
        try:
            return socket.create_connection(("127.0.0.1", self.port))
        except ConnectionRefusedError:
            return None

    def __enter__(self):
        return self

    def __exit__(self, *_):
        with contextlib.suppress(ProcessLookupError):
            os.killpg(self.process.pid, signal.SIGKILL)
        self.process.wait()
        self.connection.close()

    def quit(self):
        self.post("(gimp-quit TRUE)")
        self.process.wait(PATIENCE)

    def post(self, script):
        text = script.encode()
        self.connection.sendall(b"G" + struct.pack(">H", len(text)) + text)

    def send(self, script):
        self.post(script)
        self.answer()

    def answer(self):
        # The server answers in small pieces, and would wait 40 ms for the first to be acknowledged.
        self.connection.setsockopt(socket.IPPROTO_TCP, socket.TCP_QUICKACK, 1)
        _, failed, length = struct.unpack(">cBH", self.connection.recv(4, socket.MSG_WAITALL))
        reply = self.connection.recv(length, socket.MSG_WAITALL).decode() if length else ""
        if failed:
            raise GimpError(reply)

    def evaluate(self, expression):
        answer = self.folder / "answer.json"
        self.send(f"(let ((value {expression})) (call-with-output-file {scheme(answer)} (lambda (p) (json value p))))")
        return json.loads(answer.read_text())

    def call(self, name, *arguments):
        """Calls a procedure. One result is returned as it is, several as a list."""
        results = self.evaluate(f"({name} {' '.join(map(scheme, arguments))})")
        return results[0] if isinstance(results, list) and len(results) == 1 else results

    def scratch(self, suffix):
        return self.folder / f"{next(self.numbers)}{suffix}"

    def load(self, path):
        image = self.call("gimp-file-load", 1, path, *([] if V3 else [path]))
        return image, self.layers(image)[0]

    def open(self, *layers, **options):
        """A new image of arrays or xcf.Layers, the lowest first. Returns it and its layers in that order."""
        path = self.scratch(".xcf")
        xcf.write(path, [layer if isinstance(layer, xcf.Layer) else xcf.Layer(layer) for layer in layers], **options)
        image, _ = self.load(path)
        return image, *reversed(self.layers(image))

    def layers(self, image):
        found = self.call("gimp-image-get-layers", image)
        return found if V3 else found[1]

    def images(self):
        return self.call("gimp-get-images") if V3 else self.call("gimp-image-list")[1]

    def offsets(self, layer):
        return tuple(self.call("gimp-drawable-get-offsets" if V3 else "gimp-drawable-offsets", layer))

    def saved(self, image):
        path = self.scratch(".xcf")
        self.call("gimp-xcf-save", 1, image, *([path] if V3 else [self.layers(image)[0], path, path]))
        return path

    def saved_layers(self, image):
        """The image's layers by name, with their stored numbers."""
        return xcf.read(self.saved(image))

    def pixels(self, layer):
        layers = self.saved_layers(self.call("gimp-item-get-image", layer))
        return np.squeeze(layers[self.call("gimp-item-get-name", layer)])

    def filter_call(self, name, image, drawable, options):
        """GIMP 3 gets only the given arguments, by name; 2.10 gets all of them, in order."""
        if V3:
            named = {"image": image, "drawables": drawable if isinstance(drawable, tuple) else (drawable,), **options}
            words = [f"#:{key.replace('_', '-')} {scheme(value)}" for key, value in named.items()]
        else:
            words = map(scheme, (1, image, drawable, *(DEFAULTS[name] | options).values()))
        return f"(plug-in-correlate-{name} {' '.join(words)})"

    def filter(self, *call):
        return self.evaluate(self.filter_call(*call))

    def map(self, image, scene, pattern=-1, **options):
        return MapResult(*self.filter("map", image, scene, {"pattern": pattern, **options}))

    def find(self, image, scene, pattern=-1, **options):
        """Rows of `x y angle scale score`."""
        *count, rows, _ = self.filter("find", image, scene, {"pattern": pattern, **options})
        assert count == ([] if V3 else [len(rows)])
        return np.reshape(rows, (-1, 5))

    def align(self, image, drawable=None, **options):
        """The rows of `dx dy angle scale score` by layer, and the skipped layers."""
        results = self.filter("align", image, drawable or self.layers(image)[0], options)
        aligned, rows, skipped = results[:3] if V3 else results[1::2]
        return dict(zip(aligned, np.reshape(rows, (-1, 5)), strict=True)), skipped

    def register(self, image, **options):
        """The rows of a matrix, a score and a misfit by layer, and the skipped layers."""
        results = self.filter("register", image, self.layers(image)[0], options)
        aligned, rows, skipped = results[:3] if V3 else results[1::2]
        return dict(zip(aligned, np.reshape(rows, (-1, 11)), strict=True)), skipped

    def merge(self, image, drawable=None, **options):
        """The new layer, and the skipped ones."""
        results = self.filter("merge", image, drawable or self.layers(image)[0], options)
        return results[0], results[-2]

    def stitch(self, image, **options):
        """The new layer, the rows of `yaw pitch roll focal misfit` by layer, and the skipped layers."""
        layer, *results = self.filter("stitch", image, self.layers(image)[0], options)
        placed, rows, skipped = results[:3] if V3 else results[1::2]
        return layer, dict(zip(placed, np.reshape(rows, (-1, 5)), strict=True)), skipped

    def replace(self, image, scene, **options):
        """The new layer, and Find's rows."""
        results = self.filter("replace", image, scene, options)
        return results[0], np.reshape(results[-2], (-1, 5))

    def graft(self, image, target, **options):
        return self.filter("graft", image, target, options)[0]

    def tile(self, image, texture, **options):
        """The new layer, and the rows of the lattice."""
        results = self.filter("tile", image, texture, options)
        return results[0], np.reshape(results[-2], (-1, 2))

    def seen(self, image):
        """The picture that the visible layers make."""
        copy = self.call("gimp-image-duplicate", image)
        pixels = self.pixels(self.call("gimp-image-flatten", copy))
        self.call("gimp-image-delete", copy)
        return pixels

    def size(self, image):
        return tuple(self.call(f"gimp-image-{'get-' if V3 else ''}{side}", image) for side in ("width", "height"))

    def choose(self, image, *layers):
        self.call(
            *(
                ("gimp-image-set-selected-layers", image, layers)
                if V3
                else ("gimp-image-set-active-layer", image, *layers)
            )
        )

    def chosen(self, image):
        return (
            self.call("gimp-image-get-selected-layers", image)
            if V3
            else [self.call("gimp-image-get-active-layer", image)]
        )

    def selection(self, image):
        copy = self.call("gimp-layer-new-from-drawable", self.call("gimp-image-get-selection", image), image)
        self.call("gimp-image-insert-layer", image, copy, 0, 0)
        pixels = np.atleast_3d(self.pixels(copy))[..., 0]
        self.call("gimp-image-remove-layer", image, copy)
        return pixels

    def messages(self):
        """What GIMP has printed since it was last asked for that or for complaints."""
        text = self.log.read_text()
        self.log.write_text("")
        # GIMP closes the pipe while any plug-in, its own too, may still be saying goodbye.
        return re.sub(r".*gimp_flush\(\): error: Broken pipe", "", text)

    def devices(self):
        results = self.evaluate(f"(plug-in-correlate-devices {'#:run-mode ' if V3 else ''}1)")
        return results if V3 else results[1::2]

    def complaints(self):
        """The warnings that GIMP has printed since this was last asked."""
        lines = self.messages().splitlines()
        return [line for line in lines if re.search("ERROR|CRITICAL|WARNING|Warning|inconsistent|crashed", line)]

    def plug_in_processes(self, name="correlate", parent=None, folder="correlate"):
        program = (self.folder / "profile/plug-ins" / folder / name).resolve()
        # The path is not enough, since tests in another root have the same one.
        wanted = program, parent or self.process.pid
        return [int(folder.name) for folder in Path("/proc").glob("[0-9]*") if program_and_parent(folder) == wanted]


@contextlib.contextmanager
def refused(gimp, image, message, bad_call=False):
    before = gimp.images(), gimp.layers(image)
    gimp.call("gimp-image-clean-all", image)
    try:
        yield
    except GimpError as error:
        assert re.search(message, str(error)), error
        assert ("invalid input arguments" in str(error)) == bad_call
    else:
        raise AssertionError("the call succeeded")
    assert (gimp.images(), gimp.layers(image)) == before
    assert not gimp.call("gimp-image-is-dirty", image)


def program_and_parent(process):
    try:
        return (process / "exe").readlink(), int(re.search(r"PPid:\s*(\d+)", (process / "status").read_text())[1])
    except OSError:
        return None
