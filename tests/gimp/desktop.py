"""GIMP's windows under Xvfb, with real keys and clicks."""

import contextlib
import os
import subprocess
import time

import numpy as np

from driver import Gimp, wait_until
from pictures import read

WIDTH, HEIGHT = 1270, 860


class Desktop:
    def __init__(self, gimp, display):
        self.gimp, self.environment = gimp, os.environ | {"DISPLAY": display}
        self.last_filter = None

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
        self.gimp.choose(image, opened[0])
        self.gimp.call("gimp-image-clean-all", image)
        self.gimp.call("gimp-displays-flush")
        self.window = self.focus("\\) .* GIMP")
        self.xdotool("windowmove", self.window, 0, 0, "windowsize", "--sync", self.window, WIDTH, HEIGHT)
        self.gimp.complaints()
        return image, *opened

    def wait_for(self, condition, what):
        """Until the plug-in has ended, and `condition` holds."""
        wait_until(lambda: not self.gimp.plug_in_processes() and condition(), what, seconds=60)
        self.xdotool("windowactivate", "--sync", self.window)

    def open_dialog(self, title, search_title="Search Actions", words=None):
        # A search for the last filter would offer to repeat it.
        if title == self.last_filter:
            self.keys("ctrl+shift+f")
            return self.focus(f"^{title}$")
        self.last_filter = title
        # By its name, since the entry's place in the menu depends on what else is installed.
        self.keys("slash")
        self.focus(search_title)
        time.sleep(0.5)
        self.xdotool("key", "ctrl+a", "type", words or title)
        self.keys("Down", "Return")
        return self.focus(f"^{title}$")

    def enter(self, mnemonic, text):
        self.keys(f"alt+{mnemonic}", "ctrl+a")
        self.xdotool("type", text)
        self.keys("Tab")

    def wait_until_still(self, window):
        def is_still():
            before = self.screenshot("still.png", window)
            time.sleep(0.6)
            return np.array_equal(before, self.screenshot("still.png", window))

        wait_until(is_still, "the window to settle", seconds=30)

    def screenshot(self, name, window="root"):
        command = ["import", "-window", window, f"PNG24:{self.gimp.folder / name}"]
        # It waits for a click if the window has gone.
        subprocess.run(command, env=self.environment, check=True, timeout=30)
        return read(self.gimp.folder / name)


@contextlib.contextmanager
def new_display(framebuffer=None):
    """`framebuffer` is a folder, which gets a file that maps the screen."""
    command = ["Xvfb", "-displayfd", "1", "-screen", "0", "1280x900x24", "-nolisten", "tcp"]
    command += ["-fbdir", framebuffer] if framebuffer else []
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL, text=True) as server:
        try:
            yield ":" + server.stdout.readline().strip()
        finally:
            server.terminate()


@contextlib.contextmanager
def new_desktop(folder, framebuffer=None, **variables):
    with new_display(framebuffer) as display:
        environment = {"DISPLAY": display, "NO_AT_BRIDGE": "1", **variables}
        with subprocess.Popen(["openbox"], env=os.environ | environment, stderr=subprocess.DEVNULL) as manager:
            try:
                with Gimp(folder, environment, windows=True) as gimp:
                    yield Desktop(gimp, display)
            finally:
                manager.terminate()
