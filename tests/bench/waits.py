#!/usr/bin/python3
"""Prints the table of whole waits: each filter at each size and in each form of pixels, in ms, as wait / floor."""

import argparse
import os
import tempfile
from pathlib import Path

from interfaces import INTERFACES, PRECISIONS
from wait_jobs import FURTHER_JOBS, JOBS, PHOTOGRAPH, SIZES, Camera

FORMS = {depth + "+alpha" * alpha: (depth, alpha) for depth in PRECISIONS for alpha in (False, True)}


def aim_for(name):
    """In floors."""
    return 2 if name in ("map", "find", "align") else 4


def cell(name, seconds, floor):
    text = f"{seconds * 1e3:.0f} / {floor * 1e3:.0f}"
    return f"**{text}**" if seconds > aim_for(name) * floor else text


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("build", type=Path, help="the meson build folder")
    parser.add_argument("--plugin-dir", help="where the plug-in is installed, unless GIMP has it already")
    parser.add_argument("--device", default="auto")
    parser.add_argument("--photograph", type=Path, default=PHOTOGRAPH)
    parser.add_argument("--interfaces", nargs="+", choices=INTERFACES, default=list(INTERFACES))
    parser.add_argument("--filters", nargs="+", choices=JOBS | FURTHER_JOBS, default=list(JOBS))
    parser.add_argument("--megapixels", nargs="+", type=int, choices=SIZES, default=list(SIZES))
    parser.add_argument("--forms", nargs="+", choices=FORMS, default=list(FORMS))
    options = parser.parse_args()
    if options.plugin_dir:
        os.environ["CORRELATE_PLUGIN_DIR"] = options.plugin_dir
    print("| Interface | Filter | MP |", " | ".join(options.forms), "|")
    print("| --- " * (3 + len(options.forms)) + "|")
    for title in options.interfaces:
        with tempfile.TemporaryDirectory() as folder:
            interface = INTERFACES[title](options.build.resolve(), options.device, Path(folder))
            with interface.started():
                for name in options.filters:
                    for megapixels in options.megapixels:
                        job = (JOBS | FURTHER_JOBS)[name](Camera(options.photograph, SIZES[megapixels]))
                        times = interface.cells(name.split("-")[0], job, map(FORMS.get, options.forms))
                        cells = " | ".join(cell(name, *pair) for pair in times)
                        print(f"| {title} | {name} | {megapixels} | {cells} |", flush=True)


if __name__ == "__main__":
    main()
