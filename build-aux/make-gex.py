#!/usr/bin/env python3
"""Zips a folder as a GIMP extension: make-gex.py FOLDER FILE.gex"""

import struct
import sys
import zipfile
from pathlib import Path

# GIMP unpacks as it reads, so it never sees the permissions in the zip's directory, and the plug-in could not be
# run. This field of libarchive's gives them before each file: the system that made it, and its attributes.
FIELD, HAS_SYSTEM_AND_ATTRIBUTES, UNIX = 0x6C78, 0b101, 3 << 8 | 20


def main(folder: str, extension: str) -> None:
    with zipfile.ZipFile(extension, "w") as archive:
        # No folders, since GIMP takes an entry for the outermost one for a file outside it.
        for file in sorted(filter(Path.is_file, Path(folder).rglob("*"))):
            entry = zipfile.ZipInfo.from_file(file)
            content = struct.pack("<BHI", HAS_SYSTEM_AND_ATTRIBUTES, UNIX, entry.external_attr)
            entry.extra = struct.pack("<HH", FIELD, len(content)) + content
            archive.writestr(entry, file.read_bytes(), zipfile.ZIP_DEFLATED)


if __name__ == "__main__":
    main(*sys.argv[1:])
