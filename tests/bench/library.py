"""Align and Find on arrays, through library.cpp."""

import ctypes
from pathlib import Path

import numpy as np

MOTIONS = ("shift", "rigid", "similarity", "horizontal", "vertical")
TYPES = {"uint8": 0, "uint16": 1, "float32": 4}


class Array(ctypes.Structure):
    _fields_ = [("pixels", ctypes.c_void_p)] + [
        (name, ctypes.c_int) for name in ("width", "height", "components", "type", "x", "y")
    ]


def described(array, place=(0, 0)):
    assert array.flags.c_contiguous
    height, width, components = np.atleast_3d(array).shape
    return Array(array.ctypes.data, width, height, components, TYPES[array.dtype.name], *place)


class Library:
    def __init__(self, build, device):
        self.code = ctypes.CDLL(str(Path(build).resolve() / "tests/correlate-arrays.so"))
        self.code.open_engine.restype = ctypes.c_void_p
        self.engine = ctypes.c_void_p(self.code.open_engine(device.encode(), bytes(Path(build) / "bench-cache")))

    def align(self, arrays, motion="shift", mosaic=False, max_shift=0, min_overlap=0.1, places=None):
        """`dx dy angle scale score` for each array but the first, or None where it was skipped."""
        arrays = [np.ascontiguousarray(array) for array in arrays]
        rows = np.zeros((len(arrays), 6))
        layers = (Array * len(arrays))(*map(described, arrays, places or [(0, 0)] * len(arrays)))
        limits = map(ctypes.c_double, (max_shift, min_overlap))
        failed = self.code.align_arrays(
            self.engine, layers, len(arrays), MOTIONS.index(motion), mosaic, *limits, rows.ctypes
        )
        return [None if failed or row[0] else row[1:] for row in rows[1:]]
