"""Bad calls end in an error that names the cause, and change nothing."""

import os
import signal
import subprocess
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest

from driver import V3, Gimp, GimpError, refused, wait_until
from xcf import Layer


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"measure": "normalised"}, 'normalised.*measure.*"normalized", "raw", "difference", "phase"'),
        ({"extent": ""}, '"same", "valid", "full", "corner"'),
        ({"output": "%s%n"}, '"%s%n" is not a choice'),
        ({"min_overlap": 1.5}, "min-overlap.*1.5.*from 0 to 1"),
        ({"min_overlap": -0.1}, "min-overlap.*from 0 to 1"),
        ({"measure": "phase", "method": "direct"}, 'phase.*direct.*Use the method "auto"'),
        ({"device": "abacus"}, 'No OpenCL device matches "abacus".*one of: ".+: .+"'),
    ],
)
def test_bad_arguments(gimp, cat, options, message):
    image, scene, pattern = gimp.open(*cat)
    with refused(gimp, image, message, bad_call=True):
        gimp.map(image, scene, pattern, **options)


def test_wrong_drawables(gimp, cat):
    image, *layers = gimp.open(*cat, cat[1])
    _, stranger = gimp.open(cat[0])
    with refused(gimp, image, "no layer to search", bad_call=True):
        gimp.map(image, () if V3 else -1)
    assert all("script-fu" in line for line in gimp.complaints())
    with refused(gimp, image, "belongs to another image", bad_call=True):
        gimp.map(image, stranger)
    if V3:
        with refused(gimp, image, "More than two layers", bad_call=True):
            gimp.map(image, tuple(layers))
        with refused(gimp, image, "neither of them", bad_call=True):
            gimp.map(image, tuple(layers[:2]), layers[2])


def test_layers_that_cannot_be_correlated(gimp, cat):
    crossing = Layer(np.repeat(cat[0][:5], 2, axis=1))
    image, scene, pattern, clear, wide = gimp.open(*cat, np.zeros((9, 9, 4), np.uint8), crossing)
    with refused(gimp, image, "pattern is empty"):
        gimp.map(image, scene, clear)
    with refused(gimp, image, "scene is empty"):
        gimp.map(image, clear, pattern)
    with refused(gimp, image, r"pattern \(200 × 150\) does not fit inside the scene \(40 × 30\)"):
        gimp.map(image, pattern, scene, extent="valid")
    with refused(gimp, image, "Lower the minimum overlap"):
        gimp.map(image, scene, wide, min_overlap=0.9)


def test_selections_that_leave_nothing(gimp, cat):
    image, scene, pattern = gimp.open(*cat, canvas=(400, 400))
    gimp.call("gimp-image-select-rectangle", image, 2, 300, 300, 20, 20)
    for given in (pattern, -1):
        with refused(gimp, image, "selection misses"):
            gimp.map(image, scene, given)
    gimp.call("gimp-image-select-rectangle", image, 2, 0, 0, 5, 5)
    with refused(gimp, image, "center cannot lie within the selection"):
        gimp.map(image, scene, pattern, extent="valid")


def blank_layer(gimp, image, width, height):
    size = ["blank", width, height, 0] if V3 else [width, height, 0, "blank"]
    layer = gimp.call("gimp-layer-new", image, *size, 100, 28)
    gimp.call("gimp-image-insert-layer", image, layer, 0, 0)
    return layer


def test_sizes_past_the_limits(gimp, cat):
    image, _, pattern = gimp.open(*cat)
    huge, long = blank_layer(gimp, image, 50000, 50000), blank_layer(gimp, image, 300000, 1)
    with refused(gimp, image, "50000 × 50000 pixels is too large.*2000 megapixels"):
        gimp.map(image, huge, pattern)
    with refused(gimp, image, "599999 × 1 pixels is too large"):
        gimp.map(image, long, long, extent="full")


def test_more_than_the_memory_there_is(gimp):
    if os.sysconf("SC_PHYS_PAGES") * os.sysconf("SC_PAGE_SIZE") > 50e9:
        pytest.skip("this machine may have the memory")
    image, _ = gimp.open(np.zeros((8, 8, 3), "f"))
    layers = [blank_layer(gimp, image, 44000, 44000) for _ in range(2)]
    with refused(gimp, image, r"need \d+ MiB of memory, and \d+ MiB are free"):
        gimp.map(image, *layers)


@pytest.mark.native
def test_killed_while_computing_it_leaves_nothing(gimp):
    image, scene = gimp.open(np.random.default_rng(1).integers(0, 256, (900, 900), np.uint8))
    with ThreadPoolExecutor() as pool:

        def kill():
            (process,) = wait_until(gimp.plug_in_processes, "the plug-in")
            wait_until(lambda: len(os.listdir(f"/proc/{process}/task")) > 1, "its threads")
            os.kill(process, signal.SIGKILL)

        killed = pool.submit(kill)
        gimp.call("gimp-image-clean-all", image)
        with pytest.raises(GimpError):
            gimp.map(image, scene, method="direct")
        killed.result()
    assert gimp.layers(image) == [scene]
    assert not gimp.call("gimp-image-is-dirty", image)
    assert not gimp.plug_in_processes()
    assert all("crashed" in line or "gimp_wire_read" in line for line in gimp.complaints())


@pytest.mark.native
def test_two_devices_in_a_decimal_comma_locale(tmp_path, cat):
    subprocess.run(["localedef", "-i", "de_DE", "-f", "UTF-8", tmp_path / "de_DE.UTF-8"], check=True)
    environment = {
        "LOCPATH": str(tmp_path),
        "LC_ALL": "de_DE.UTF-8",
        "LANGUAGE": "en",
        "POCL_DEVICES": "pthread pthread",
    }
    with Gimp(tmp_path, environment) as gimp:
        first, second = (name for name in gimp.devices()[0] if "Portable" in name)
        assert second == first + " #2"
        image, scene, pattern = gimp.open(*cat)
        for name in (first, second):
            result = gimp.map(image, scene, pattern, device=name, min_overlap=0.25)
            assert (result.match, result.device) == ((90, 70, 1), name)
        with refused(gimp, image, "Several OpenCL devices match.*#2", bad_call=True):
            gimp.map(image, scene, pattern, device="portable")
        with refused(gimp, image, "is 1,5, which is out of range", bad_call=True):
            gimp.map(image, scene, pattern, min_overlap=1.5)
