"""Without OpenCL, with it, and with drivers that crash or hang."""

import contextlib
import os
import shutil
import signal
import subprocess
import tempfile
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import pytest
from PIL import Image

from command import COMMAND
from desktop import new_desktop
from driver import Gimp, GimpError, program_and_parent, refused, wait_until

FOUND = (90, 70, 1)


def with_drivers(folder, *misbehaviours):
    """The environment of a system with PoCL, and with copies of tests/support/bad_driver.cpp."""
    (folder / "vendors").mkdir()
    (folder / "vendors/pocl.icd").write_text("libpocl.so.2\n")
    for name in misbehaviours:
        library = shutil.copy(os.environ["CORRELATE_BAD_DRIVER"], folder / f"{name}.so")
        (folder / f"vendors/{name}.icd").write_text(f"{library}\n")
    pocl_cache = Path(os.environ.get("XDG_CACHE_HOME", folder), "pocl/kcache")
    return {
        "OCL_ICD_VENDORS": str(folder / "vendors"),
        "XDG_CACHE_HOME": str(folder / "cache"),
        "POCL_CACHE_DIR": str(pocl_cache),
    }


def use_every_filter(gimp, cat, device):
    image, scene, pattern = gimp.open(*cat)
    assert list(gimp.find(image, scene, pattern, output="none", device=device)[0]) == [90, 70, 0, 1, 1]
    result = gimp.map(image, scene, pattern, device=device)
    assert result.match == FOUND
    image, _, moved = gimp.open(cat[0], cat[0][5:, 9:])
    assert list(gimp.align(image, device=device)[0][moved]) == [9, 5, 0, 1, 1]
    return result.device


@pytest.mark.native
@pytest.mark.parametrize("missing", ["drivers", "loader"])
def test_without_opencl(tmp_path, cat, missing):
    (tmp_path / "empty").mkdir()
    (tmp_path / "empty/libOpenCL.so.1").touch()
    variable = "OCL_ICD_VENDORS" if missing == "drivers" else "LD_LIBRARY_PATH"
    with Gimp(tmp_path, {variable: str(tmp_path / "empty")}) as gimp:
        gimp.complaints()
        assert gimp.devices() == [[], []]
        for device in ("auto", "cpu", "Built-in"):
            assert use_every_filter(gimp, cat, device) == "built-in"
        image, scene, pattern = gimp.open(*cat)
        with refused(gimp, image, 'No OpenCL device was found.*"built-in"'):
            gimp.map(image, scene, pattern, device="gpu")
        assert not gimp.complaints()


def test_a_named_device_is_the_one_used(gimp, cat):
    assert use_every_filter(gimp, cat, "cpu").startswith("Portable Computing Language: ")
    assert use_every_filter(gimp, cat, "auto") == "built-in"


@pytest.mark.native
def test_drivers_that_crash(tmp_path, cat):
    with Gimp(tmp_path, with_drivers(tmp_path, "crash-listing", "crash-computing")) as gimp:
        for _ in range(2):
            bad, good = gimp.devices()[0]
            assert 'crash-listing.icd" crashed while starting' in gimp.messages()
        assert (tmp_path / "crash-listing.so.loads").read_text() == "x"

        image, scene, pattern = gimp.open(np.tile(cat[0], (8, 8, 1)), cat[1])
        for notes in (1, 0):
            result = gimp.map(image, scene, pattern, device="cpu")
            assert (result.match, result.device) == (FOUND, good)
            assert gimp.messages().count(f'"{bad}" crashed while computing. "{good}" was used instead') == notes
        assert "only if asked for" in gimp.devices()[1][0]
        with refused(gimp, image, ': bad" crashed while computing. Choose another device'):
            gimp.map(image, scene, pattern, device="bad")


@pytest.mark.native
def test_gimp_and_the_command_share_a_driver_that_has_started(tmp_path, cat):
    with tempfile.TemporaryDirectory() as runtime:
        variables = with_drivers(tmp_path, "good") | {"XDG_RUNTIME_DIR": runtime}
        Image.fromarray(cat[0]).save(tmp_path / "cat.png")

        def both_wait():
            return len(list(Path(runtime).glob("gimp-correlate-drivers/*"))) == 2

        with Gimp(tmp_path, variables) as gimp:
            image, scene, pattern = gimp.open(*cat)
            for _ in range(2):
                assert gimp.map(image, scene, pattern, device="bad").match == FOUND
                wait_until(both_wait, "the drivers' processes")
            words = [COMMAND, "find", "--device", "bad", "--pattern", tmp_path / "cat.png", tmp_path / "cat.png"]
            subprocess.run(words, env=os.environ | variables, capture_output=True, check=True)
            # So they have not held its pipes open until they ended.
            wait_until(both_wait, "the drivers' processes")
        assert (tmp_path / "good.so.loads").read_text() == "x"
        os.kill(int((tmp_path / "good.so.process").read_text()), signal.SIGKILL)


@pytest.mark.native
def test_a_dialog_outlasts_a_driver_that_hangs(tmp_path, cat):
    with new_desktop(tmp_path, **with_drivers(tmp_path, "hang-listing")) as desktop:
        image, *_ = desktop.show(*cat)
        dialog = desktop.open_dialog("Correlation Map")
        desktop.wait_until_still(dialog)
        desktop.screenshot("hung-driver.png", dialog)
        desktop.keys("alt+o")
        desktop.wait_for(lambda: len(desktop.gimp.layers(image)) == 3, "the map")


@pytest.mark.native
def test_cancel_ends_a_driver_that_hangs(tmp_path, cat):
    with Gimp(tmp_path, with_drivers(tmp_path, "hang-compiling")) as gimp, ThreadPoolExecutor() as pool:
        image, scene, pattern = gimp.open(*cat)

        def cancel():
            (plug_in,) = wait_until(gimp.plug_in_processes, "the plug-in")
            wait_until((tmp_path / "hang-compiling.so.loads").exists, "the driver")
            hosts = gimp.plug_in_processes("correlate-opencl", plug_in)
            os.kill(plug_in, signal.SIGKILL)
            return hosts

        cancelled = pool.submit(cancel)
        with contextlib.suppress(GimpError):
            gimp.map(image, scene, pattern, device="bad")
        hosts = [Path(f"/proc/{host}") for host in cancelled.result()]
        assert hosts
        wait_until(lambda: not any(map(program_and_parent, hosts)), "the drivers' processes to end", seconds=5)
