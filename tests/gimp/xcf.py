"""Just enough of GIMP's file format to get exact stored numbers in and out of it."""

import io
import struct
from dataclasses import dataclass

import numpy as np

TILE = 64
COMPONENT_TYPES = {100: ">u1", 200: ">u2", 300: ">u4", 500: ">f2", 600: ">f4", 700: ">f8"}
VISIBLE, APPLY_MASK, OFFSETS, PARASITES = 8, 11, 15, 21
PERSISTENT_AND_UNDOABLE = 3


@dataclass
class Layer:
    pixels: np.ndarray
    offsets: tuple = (0, 0)
    name: str = ""
    mask: np.ndarray | None = None
    mask_enabled: bool = True
    visible: bool = True


def words(*numbers):
    return struct.pack(f">{len(numbers)}i", *numbers)


def text(string):
    return words(len(string.encode()) + 1) + string.encode() + b"\0"


def tiles_of(pixels):
    height, width = pixels.shape[:2]
    return [pixels[y : y + TILE, x : x + TILE] for y in range(0, height, TILE) for x in range(0, width, TILE)]


class Writer(io.BytesIO):
    def pointers(self, count):
        """Leaves room for offsets, and returns a function for each that aims it at the current position."""

        def aim(place):
            here = self.tell()
            self.seek(place)
            self.write(struct.pack(">Q", here))
            self.seek(here)

        places = [self.tell() + 8 * i for i in range(count)]
        self.write(bytes(8 * count))
        return [lambda place=place: aim(place) for place in places]

    def hierarchy(self, pixels):
        pixels = np.atleast_3d(pixels).astype(pixels.dtype.newbyteorder(">"))
        height, width, components = pixels.shape
        self.write(words(width, height, components * pixels.itemsize))
        self.pointers(2)[0]()
        self.write(words(width, height))
        tiles = tiles_of(pixels)
        for aim, tile in zip(self.pointers(len(tiles) + 1), tiles):
            aim()
            self.write(tile.tobytes())

    def layer(self, layer, number):
        height, width, components = np.atleast_3d(layer.pixels).shape
        self.write(words(width, height, {1: 2, 2: 3, 3: 0, 4: 1}[components]) + text(layer.name or f"layer {number}"))
        self.write(
            words(OFFSETS, 8, *layer.offsets, APPLY_MASK, 4, layer.mask_enabled, VISIBLE, 4, layer.visible, 0, 0)
        )
        aim_pixels, aim_mask = self.pointers(2)
        aim_pixels()
        self.hierarchy(layer.pixels)
        if layer.mask is not None:
            aim_mask()
            self.write(words(width, height) + text("mask") + words(0, 0))
            self.pointers(1)[0]()
            self.hierarchy(layer.mask)


def write(path, layers, linear=False, profile=None, canvas=None):
    """The layers, lowest first, share the first one's sample type and colour model."""
    first = np.atleast_3d(layers[0].pixels)
    precision = {name[1:]: code for code, name in COMPONENT_TYPES.items()}[first.dtype.str[1:]] + (0 if linear else 50)
    file = Writer()
    file.write(b"gimp xcf v012\0" + words(*(canvas or first.shape[1::-1]), first.shape[2] < 3, precision))
    if profile:
        parasite = text("icc-profile") + words(PERSISTENT_AND_UNDOABLE, len(profile)) + profile
        file.write(words(PARASITES, len(parasite)) + parasite)
    file.write(words(0, 0))
    for aim, (number, layer) in zip(file.pointers(len(layers) + 2), reversed(list(enumerate(layers)))):
        aim()
        file.layer(layer, number)
    path.write_bytes(file.getvalue())


class Reader(io.BytesIO):
    def words(self, count):
        return struct.unpack(f">{count}I", self.read(4 * count))

    def pointer(self):
        return int.from_bytes(self.read(self.pointer_size), "big")

    def pointers(self):
        return list(iter(self.pointer, 0))

    def properties(self):
        found = {}
        while (header := self.words(2))[0]:
            found[header[0]] = self.read(header[1])
        return found

    def run_lengths(self, size):
        plain = bytearray()
        while len(plain) < size:
            code = self.read(1)[0]
            count = int.from_bytes(self.read(2), "big") if code in (127, 128) else min(code + 1, 256 - code)
            plain += self.read(1) * count if code < 128 else self.read(count)
        return np.frombuffer(plain, np.uint8)

    def drawable(self, place, sample_type, is_layer):
        self.seek(place)
        self.words(3 if is_layer else 2)
        name = self.read(self.words(1)[0])[:-1].decode()
        offsets = struct.unpack(">2i", self.properties().get(OFFSETS, bytes(8)))
        pixels, mask = self.pointer(), is_layer and self.pointer()
        mask = self.drawable(mask, sample_type, False).pixels if mask else None
        return Layer(self.hierarchy(pixels, sample_type), offsets, name, mask)

    def hierarchy(self, place, sample_type):
        self.seek(place)
        width, height, pixel_size = self.words(3)
        self.seek(self.pointer() + 8)
        pixels = np.empty((height, width, pixel_size), np.uint8)
        for place, tile in zip(self.pointers(), tiles_of(pixels)):
            self.seek(place)
            tile[:] = self.run_lengths(tile.size).reshape(pixel_size, *tile.shape[:2]).transpose(1, 2, 0)
        # An image of few bits may keep its channels in 8.
        return pixels.view(sample_type).astype(sample_type[1:]) if pixel_size % int(sample_type[2]) == 0 else pixels


def read_drawables(path):
    """The layers, those within groups too, and then the channels and the selection."""
    file = Reader(path.read_bytes())
    tag = file.read(14)[9:13]
    version = 0 if tag == b"file" else int(tag[1:])
    file.pointer_size = 8 if version >= 11 else 4
    file.words(3)
    sample_type = COMPONENT_TYPES[(file.words(1)[0] if version >= 4 else 150) // 100 * 100]
    file.properties()
    layers, channels = file.pointers(), file.pointers()
    return [file.drawable(place, sample_type, place in layers) for place in layers + channels]


def read(path):
    return {drawable.name: drawable.pixels for drawable in read_drawables(path)}
