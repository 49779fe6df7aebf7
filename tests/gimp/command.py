"""What the tests of the gimp-correlate command share."""

import io
import os
from pathlib import Path

from PIL import Image, ImageCms

COMMAND = os.environ.get("CORRELATE_COMMAND", "gimp-correlate")
ORIENTATION, CAMERA_TAGS, ISO = 0x0112, 0x8769, 0x8827
# sRGB with its red and green changed over.
ODD_PROFILE = (
    ImageCms.ImageCmsProfile(ImageCms.createProfile("sRGB"))
    .tobytes()
    .replace(b"rXYZ", b"?XYZ")
    .replace(b"gXYZ", b"rXYZ")
    .replace(b"?XYZ", b"gXYZ")
)


def has_odd_profile(picture):
    found, given = (
        ImageCms.ImageCmsProfile(io.BytesIO(one)).profile for one in (picture.info["icc_profile"], ODD_PROFILE)
    )
    return found.red_colorant == given.red_colorant


def exif_with(iso, orientation=1):
    exif = Image.Exif()
    exif[ORIENTATION], exif[CAMERA_TAGS] = orientation, {ISO: iso}
    return exif


def processes_of(environment):
    """The command's, and those that it has started, by name."""
    found = {}
    for folder in Path("/proc").glob("[0-9]*"):
        try:
            if environment["CORRELATE_TEST_MARK"].encode() in (folder / "environ").read_bytes():
                found[(folder / "comm").read_text().strip()] = int(folder.name)
        except OSError:
            continue
    return found
