#!/usr/bin/env python3
"""Checks that the includes in plugin/ point one way: check-includes.py [PLUGIN_FOLDER]"""

import re
import sys
from collections.abc import Iterator
from pathlib import Path

ENGINE = "core geometry image device resample correlate tones register blend find align stitch merge retouch"
# A folder may include itself and those of earlier layers, but no other of its own. Not all of them need exist.
LAYERS = [
    ["platform"],
    *([f"engine/{name}"] for name in ENGINE.split()),
    ["jobs"],
    ["gimp", "command"],
]
RANKS = {folder: rank for rank, folders in enumerate(LAYERS) for folder in folders}
INCLUDE = re.compile(r'\s*#\s*include\s*["<](.+?)[">]')


def folder_of(path: Path, plugin: Path) -> str:
    parts = path.relative_to(plugin).parts
    return "/".join(parts[: 2 if parts[0] == "engine" else 1])


def complaints(plugin: Path) -> Iterator[str]:
    for source in sorted(path for path in plugin.rglob("*") if path.suffix in (".cpp", ".h")):
        own = folder_of(source, plugin)
        if own not in RANKS:
            yield f"{source}: {own}/ is not among the LAYERS of {Path(__file__).name}"
            continue
        # Where the build may look for a header, the file's own folders first.
        places = [source.parent, plugin / own, plugin, plugin / "engine", *sorted(plugin.iterdir())]
        for number, line in enumerate(source.read_text(encoding="utf-8").splitlines(), 1):
            if not (include := INCLUDE.match(line)):
                continue
            searched = places if '"' in include[0] else [plugin, plugin / "engine"]
            header = next((path.resolve() for place in searched if (path := place / include[1]).is_file()), None)
            if header is None or not header.is_relative_to(plugin):
                continue
            other = folder_of(header, plugin)
            if other != own and RANKS.get(other, -1) >= RANKS[own]:
                yield f"{source}:{number}: {own}/ may not include {other}/"


def main() -> None:
    plugin = Path(sys.argv[1]) if len(sys.argv) > 1 else Path(__file__).parent.parent / "plugin"
    sys.exit("\n".join(complaints(plugin.resolve())) or None)


if __name__ == "__main__":
    main()
