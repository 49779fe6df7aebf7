"""The filter as a person uses it: GIMP's windows under Xvfb, with real keys and clicks."""

import os
import subprocess
import time
from pathlib import Path

import numpy as np
import pytest

from driver import V3, Gimp, wait_until
from xcf import Layer

WIDTH, HEIGHT = 1270, 860
# At the right end of the status bar, left of the dock.
CANCEL_BUTTON = (1010, HEIGHT - 16)


def processor_seconds(process):
    fields = Path(f"/proc/{process}/stat").read_text().split()
    return (int(fields[13]) + int(fields[14])) / os.sysconf("SC_CLK_TCK")


class Desktop:
    def __init__(self, gimp, display):
        self.gimp, self.environment = gimp, os.environ | {"DISPLAY": display}

    def xdotool(self, *words):
        command = ["xdotool", *map(str, words)]
        return subprocess.run(command, env=self.environment, capture_output=True, text=True, check=False).stdout

    def windows(self, title):
        return self.xdotool("search", "--onlyvisible", "--name", title).split()

    def focus(self, title):
        window = wait_until(lambda: self.windows(title), title, seconds=40)[0]
        self.xdotool("windowactivate", "--sync", window)
        return window

    def keys(self, *keys):
        # GTK drops keys that arrive while a window or menu is still opening.
        time.sleep(0.7)
        self.xdotool("key", "--delay", 250, *keys)

    def show(self, *layers):
        image, *opened = self.gimp.open(*layers)
        self.gimp.call("gimp-display-new", image)
        self.gimp.call(
            *(
                ("gimp-image-set-selected-layers", image, (opened[0],))
                if V3
                else ("gimp-image-set-active-layer", image, opened[0])
            )
        )
        self.gimp.call("gimp-image-clean-all", image)
        self.gimp.call("gimp-displays-flush")
        self.window = self.focus("layers?\\) .* GIMP")
        self.xdotool("windowmove", self.window, 0, 0, "windowsize", "--sync", self.window, WIDTH, HEIGHT)
        self.gimp.complaints()
        return image, *opened

    def wait_for_layers(self, image, count):
        wait_until(
            lambda: len(self.gimp.layers(image)) == count and not self.gimp.plug_in_processes(), f"{count} layers"
        )
        self.xdotool("windowactivate", "--sync", self.window)

    def open_dialog(self):
        # By its name, since the entry's place in the menu depends on what else is installed.
        self.keys("slash")
        self.focus("Search Actions")
        self.xdotool("type", "Correlation Map")
        self.keys("Down", "Return")
        self.focus("^Correlation Map$")

    def screenshot(self, name):
        subprocess.run(["import", "-window", "root", self.gimp.folder / name], env=self.environment, check=True)


@pytest.fixture
def desktop(tmp_path):
    server_command = ["Xvfb", "-displayfd", "1", "-screen", "0", "1280x900x24", "-nolisten", "tcp"]
    with subprocess.Popen(server_command, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL, text=True) as server:
        environment = {"DISPLAY": ":" + server.stdout.readline().strip(), "NO_AT_BRIDGE": "1"}
        try:
            with subprocess.Popen(["openbox"], env=os.environ | environment, stderr=subprocess.DEVNULL) as manager:
                try:
                    with Gimp(tmp_path, environment, windows=True) as gimp:
                        yield Desktop(gimp, environment["DISPLAY"])
                finally:
                    manager.terminate()
        finally:
            server.terminate()


def test_dialog_undo_and_repeat(desktop, cat):
    gimp = desktop.gimp
    image, scene, pattern = desktop.show(Layer(cat[0], name="cat"), Layer(cat[1], name="eye"))
    assert b'(menu-path "<Image>/Filters/Correlate")' in (gimp.folder / "profile/pluginrc").read_bytes()
    desktop.open_dialog()
    desktop.keys("alt+p", "Down", "alt+e", "Down", "alt+d", "Down")
    desktop.screenshot("dialog.png")
    desktop.keys("alt+o")
    desktop.wait_for_layers(image, 3)
    first = gimp.pixels(gimp.layers(image)[1])
    assert gimp.call("gimp-item-get-name", gimp.layers(image)[1]) == "Correlation of eye in cat"
    assert first.shape == (121, 161, 4)
    desktop.screenshot("result.png")

    desktop.keys("ctrl+z")
    desktop.wait_for_layers(image, 2)
    assert gimp.layers(image) == [pattern, scene]
    desktop.keys("ctrl+f")
    desktop.wait_for_layers(image, 3)
    assert np.array_equal(gimp.pixels(gimp.layers(image)[1]), first)

    desktop.keys("ctrl+shift+f")
    desktop.focus("^Correlation Map$")
    desktop.keys("Escape")
    desktop.wait_for_layers(image, 3)
    assert not gimp.complaints()


def test_a_click_on_cancel_leaves_the_image_clean(desktop):
    gimp = desktop.gimp
    image, scene = desktop.show(np.random.default_rng(1).integers(0, 256, (1000, 1000), np.uint8))
    desktop.open_dialog()
    desktop.keys("alt+t", "Down", "alt+o")
    wait_until(lambda: not desktop.windows("^Correlation Map$"), "the dialog to close")
    (process,) = gimp.plug_in_processes()
    wait_until(lambda: processor_seconds(process) > 12, "the direct sums to be under way")
    desktop.screenshot("progress.png")
    desktop.xdotool("mousemove", "--window", desktop.window, *CANCEL_BUTTON, "click", 1)
    wait_until(lambda: not gimp.plug_in_processes(), "the plug-in to end", seconds=20)
    assert (gimp.images(), gimp.layers(image)) == ([image], [scene])
    assert not gimp.call("gimp-image-is-dirty", image)
    assert not gimp.complaints()
    assert not desktop.windows("Message")
