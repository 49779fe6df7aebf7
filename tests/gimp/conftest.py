import pytest

from driver import Gimp
from pictures import photograph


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
