"""The kinds of TIFF that scanners, cameras and microscopes write."""

import subprocess

import numpy as np
import tifffile
from PIL import Image


def write_all(folder, rgb):
    """By path: what each should look like, from 0 to 1, and within what mean error."""
    grey, kinds = rgb[..., 1], {}
    deep, colour = np.uint16(grey) * 257, np.uint16(rgb) * 257

    def write(name, stored, looks, error=0.002, **options):
        tifffile.imwrite(folder / f"{name}.tif", stored, **options)
        kinds[folder / f"{name}.tif"] = looks / 255, error

    def convert(name, looks, options, error=0.002):
        Image.fromarray(np.uint8(looks)).save(folder / "source.png")
        subprocess.run(["convert", folder / "source.png", *options.split(), folder / f"{name}.tif"], check=True)
        kinds[folder / f"{name}.tif"] = looks / 255, error

    write("white-is-zero-8", 255 - grey, grey, photometric="miniswhite")
    write("white-is-zero-16", 65535 - deep, grey, photometric="miniswhite")
    write("white-is-zero-float", np.float32(1 - grey / 255), grey, photometric="miniswhite")
    write("double-tiles", rgb / 255, rgb, photometric="rgb", tile=(64, 64))
    write("half-colours", np.float16(rgb / 255), rgb, photometric="rgb", compression="zlib", byteorder=">")
    write("big-endian-tiles", colour, rgb, byteorder=">", tile=(32, 48), compression="zlib", predictor=True)
    write("planes", colour.transpose(2, 0, 1), rgb, photometric="rgb", planarconfig="separate")
    write("tiled-planes", rgb.transpose(2, 0, 1), rgb, photometric="rgb", planarconfig="separate", tile=(64, 64))
    write("big", deep, grey, bigtiff=True)
    for kind in (np.float16, np.float32, np.float64):
        write(kind.__name__, kind(grey / 255), grey)
    write("uint32", np.uint32(grey) * 0x01010101, grey)
    write("signed-8", np.int8(np.int16(grey) - 128), grey)
    write("signed-16", np.int16(np.int32(deep) - 32768), grey)
    write("infrared", np.dstack([colour, deep[::-1]]), rgb, photometric="rgb", extrasamples=["unspecified"])
    write("upside-down", rgb[::-1, ::-1], rgb, extratags=[(274, "H", 1, 3)])
    write("sideways", np.rot90(65535 - deep), grey, photometric="miniswhite", extratags=[(274, "H", 1, 6)])
    write("positioned", rgb, rgb, resolution=(100, 100), extratags=[(286, "2I", 1, (1, 2)), (287, "2I", 1, (1, 4))])
    inks = np.dstack([255 - rgb, 0 * grey])
    write("cmyk-8", inks, rgb, photometric="separated")
    write("cmyk-16", np.uint16(inks) * 257, rgb, photometric="separated")
    with tifffile.TiffWriter(folder / "thumbnail.tif") as file:
        file.write(rgb[::8, ::8], subfiletype=1)
        file.write(rgb)
        file.write(rgb[::2, ::2], subfiletype=1)
    kinds[folder / "thumbnail.tif"] = rgb / 255, 0.002
    convert("fax", 255 * (grey > 110), "-type bilevel -compress group4")
    convert("grey-4", grey // 17 * 17, "-depth 4")
    convert("grey-12", grey, "-depth 12")
    convert("rgb-10", rgb, "-depth 10")
    convert("rgb-24", rgb, "-depth 24")
    convert("palette", rgb // 51 * 51, "-type palette -compress lzw")
    convert("jpeg", rgb, "-colorspace ycbcr -compress jpeg -quality 98", 0.02)
    lab = lab_of(rgb)
    write("lab", np.round(lab * (2.55, 1, 1)).astype(np.int16).astype(np.uint8), rgb, photometric="cielab", error=0.004)
    write("lab-16", np.round(lab * (655.35, 256, 256)).astype(np.int32).astype(np.uint16), rgb, photometric="cielab")
    write("lab-icc", np.uint8(np.round(lab * (2.55, 1, 1) + (0, 128, 128))), rgb, photometric="icclab", error=0.004)
    write("lab-float", np.float32(lab), rgb, photometric="cielab")
    ramp = np.uint16([np.arange(256), np.arange(256)[::-1], np.full(256, 99)])
    write("palette-of-8-bits", grey, ramp.T[grey], photometric="palette", colormap=ramp)
    write("ycbcr", np.array(Image.fromarray(rgb).convert("YCbCr")), rgb, photometric="ycbcr", error=0.01)
    return kinds


def lab_of(rgb):
    """Under D50, as TIFF has it."""
    light = np.where(rgb > 10.31, ((rgb / 255 + 0.055) / 1.055) ** 2.4, rgb / 255 / 12.92)
    xyz = light @ np.array([[0.43607, 0.22250, 0.01393], [0.38506, 0.71688, 0.09710], [0.14308, 0.06062, 0.71417]])
    shares = xyz / (0.96422, 1, 0.82521)
    x, y, z = np.moveaxis(np.where(shares > 0.008856, np.cbrt(shares), 7.787 * shares + 16 / 116), 2, 0)
    return np.dstack([116 * y - 16, 500 * (x - y), 200 * (y - z)])
