import json
import os
import subprocess
import uuid

import pytest
from PIL import Image

from command import COMMAND
from driver import Gimp
from pictures import photograph


def pytest_configure(config):
    config.addinivalue_line("markers", "native: needs Debian's own processes, drivers or libraries")


@pytest.fixture(scope="session")
def running_gimp(tmp_path_factory):
    with Gimp(tmp_path_factory.mktemp("gimp")) as gimp:
        yield gimp


@pytest.fixture
def gimp(running_gimp):
    """The one headless GIMP that most tests share. No test may make it complain."""
    running_gimp.complaints()
    yield running_gimp
    for image in running_gimp.images():
        running_gimp.call("gimp-image-delete", image)
    assert not running_gimp.complaints()


@pytest.fixture(scope="session")
def cat():
    """A colour photograph of 200 × 150 pixels; the tests look for the 40 × 30 of them at (90, 70)."""
    scene = photograph("chelsea.png")[40:190, 80:280].copy()
    return scene, scene[70:100, 90:130].copy()


@pytest.fixture(scope="session")
def environment(tmp_path_factory):
    profile = str(tmp_path_factory.mktemp("batch") / "profile")
    own = {"GIMP2_DIRECTORY": profile, "GIMP3_DIRECTORY": profile, "LC_ALL": "C.UTF-8"}
    # To know its processes by. Tests in another root have the same paths.
    return os.environ | own | {"CORRELATE_TEST_MARK": uuid.uuid4().hex}


@pytest.fixture
def run(environment, tmp_path, cat, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for name, pixels in zip(("scene.png", "eye.png"), cat):
        Image.fromarray(pixels).save(name)

    def call(*words, status=0, notes=()):
        done = subprocess.run([COMMAND, *words], env=environment, capture_output=True, check=False, timeout=200)
        assert done.returncode == status, done
        if status != 2:
            assert all(note in line for note, line in zip(notes, done.stderr.decode().splitlines(), strict=True))
        return done.stderr.decode() if status == 2 else [json.loads(line) for line in done.stdout.splitlines()]

    return call
