"""Align, Merge and Find on arrays, through library.cpp."""

import ctypes
from collections import namedtuple
from pathlib import Path

import numpy as np

MOTIONS = ("shift", "rigid", "similarity", "horizontal", "vertical", "affine", "perspective", "flexible", "auto")
METHODS = ("focus", "exposure", "mean", "median", "lighten", "darken", "seams", "hdr", "clean")
TYPES = {"uint8": 0, "uint16": 1, "float32": 4}
TO_CORNERS = np.array([(1, 0, 0.5), (0, 1, 0.5), (0, 0, 1)])

# The matrix takes pixel centres to the reference's, as OpenCV counts them.
Aligned = namedtuple("Aligned", "matrix score misfit")


class Array(ctypes.Structure):
    _fields_ = [("pixels", ctypes.c_void_p)] + [
        (name, ctypes.c_int) for name in ("width", "height", "components", "type")
    ]


def described(array):
    assert array.flags.c_contiguous
    height, width, components = np.atleast_3d(array).shape
    return Array(array.ctypes.data, width, height, components, TYPES[array.dtype.name])


class Library:
    def __init__(self, build, device):
        self.code = ctypes.CDLL(str(Path(build).resolve() / "tests/correlate-arrays.so"))
        self.code.open_engine.restype = ctypes.c_void_p
        self.engine = ctypes.c_void_p(self.code.open_engine(device.encode(), bytes(Path(build) / "bench-cache")))

    def as_layer(self, array):
        """A copy in the kind of memory that the plug-in reads layers into. It lasts until the next call."""
        self.code.lend_memory.restype = ctypes.POINTER(ctypes.c_char * array.nbytes)
        memory = self.code.lend_memory(self.engine, ctypes.c_size_t(array.nbytes)).contents
        copy = np.frombuffer(memory, array.dtype).reshape(array.shape)
        copy[...] = array
        return copy

    def align(self, arrays, motion="shift", mosaic=False, max_shift=0, min_overlap=0.1, feature=None):
        """An Aligned for each array but the first, or None where it was skipped. `feature` is `x y width height`."""
        arrays = [np.ascontiguousarray(array) for array in arrays]
        rows = np.zeros((len(arrays), 11))
        failed = self.code.align_arrays(
            self.engine,
            (Array * len(arrays))(*map(described, arrays)),
            len(arrays),
            MOTIONS.index(motion),
            mosaic,
            *map(ctypes.c_double, (max_shift, min_overlap)),
            feature and (ctypes.c_int * 4)(*feature),
            rows.ctypes,
        )
        return [
            None
            if failed or np.isnan(row[9])
            else Aligned(np.linalg.inv(TO_CORNERS) @ row[:9].reshape(3, 3) @ TO_CORNERS, *row[9:])
            for row in rows[1:]
        ]

    def places(self, index, shape):
        """For each pixel of the reference, the `x y` in an array of the last alignment, as cv2.remap takes them."""
        places = np.ascontiguousarray(np.indices(shape[:2], float)[::-1].transpose(1, 2, 0)) + 0.5
        self.code.places_in_layer(index, places.ctypes, places.size // 2)
        return np.float32(places - 0.5)

    def warp(self, array, matrix):
        """As cv2.warpPerspective, with alpha."""
        array = np.ascontiguousarray(array)
        height, width, components = np.atleast_3d(array).shape
        result = np.empty((height, width, components + components % 2), array.dtype)
        corners = TO_CORNERS @ matrix @ np.linalg.inv(TO_CORNERS)
        assert not self.code.warp_array(
            self.engine, ctypes.byref(described(array)), corners.ctypes, width, height, result.ctypes
        )
        return result

    def merge(self, arrays, method, motion="none", ghosts="remove", offsets=None, area=None):
        """With alpha. With no motion the arrays lie at `offsets`. `area` is `x y width height` of the first."""
        arrays = [np.ascontiguousarray(array) for array in arrays]
        assert motion == "none" or all(self.align(arrays, motion, mosaic=method == "seams"))
        height, width, components = np.atleast_3d(arrays[0]).shape
        area = np.int32(area or (0, 0, width, height))
        result = np.empty((area[3], area[2], components + components % 2), "f4" if method == "hdr" else arrays[0].dtype)
        offsets = np.int32(offsets or [(0, 0)] * len(arrays))
        assert not self.code.merge_arrays(
            self.engine,
            (Array * len(arrays))(*map(described, arrays)),
            len(arrays),
            offsets.ctypes if motion == "none" else None,
            METHODS.index(method),
            ghosts == "remove",
            area.ctypes,
            result.ctypes,
        )
        return result

    def find(self, scene, pattern, measure="normalized", colour=True, max_matches=1000, **limits):
        """A row of `x y angle scale score` for each match."""
        limits = {"min_overlap": 1, "threshold": 0.8, "max_angle": 0, "max_scale": 1} | limits
        arrays = [np.ascontiguousarray(array) for array in (scene, pattern)]
        rows = np.zeros((max_matches, 5))
        count = self.code.find_in_array(
            self.engine,
            *(ctypes.byref(described(array)) for array in arrays),
            {"normalized": 0, "difference": 2, "edges": 4}[measure],
            colour,
            max_matches,
            *map(ctypes.c_double, limits.values()),
            rows.ctypes,
        )
        assert count >= 0
        return rows[:count]
