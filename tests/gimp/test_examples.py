"""The example scripts in data/."""

import re
from pathlib import Path

import numpy as np
from PIL import Image

import xcf
from driver import VERSION
from pictures import photograph, read

DATA = Path(__file__).parents[2] / "data"


def run_example(gimp, name, *arguments):
    gimp.send((DATA / f"{name}-{VERSION}.scm").read_text())
    return gimp.call(name, *arguments)


def saved(gimp, pixels):
    path = gimp.scratch(".png")
    Image.fromarray(pixels).save(path)
    return path


def test_best_match(gimp):
    run_example(gimp, "best-match", DATA / "sample-scene.png", DATA / "sample-pattern.png", gimp.folder / "result")
    assert re.search(r"Best match at x 408(\.0)?, y 168(\.0)?, score 1(\.0)?,", gimp.messages())
    assert read(gimp.folder / "result.png").shape[:2] == (400, 640)
    assert len(xcf.read(gimp.folder / "result.xcf")) == 2


def test_erase_copies(gimp, cat):
    result, expected = gimp.scratch(".png"), cat[0].copy()
    expected[70:100, 90:130] = 255
    assert run_example(gimp, "erase-copies", *(saved(gimp, pixels) for pixels in cat), result) == 1
    assert np.array_equal(read(result), expected)


def test_heal_copies(gimp, cat):
    result, ground = gimp.scratch(".png"), np.full_like(cat[0], 90)
    scene = ground.copy()
    scene[20:50, 30:70] = scene[90:120, 130:170] = cat[1]
    assert run_example(gimp, "heal-copies", saved(gimp, scene), saved(gimp, cat[1]), result) == 2
    assert np.array_equal(read(result), ground)


def test_take_edit(gimp, cat):
    result, edited = gimp.scratch(".png"), cat[0].copy()
    edited[20:50, 30:70] = (0, 0, 255)
    run_example(gimp, "take-edit", saved(gimp, cat[0]), saved(gimp, edited[4:, 6:]), result)
    assert np.abs(np.int16(read(result)) - edited).max() <= 1


def test_make_tile(gimp, cat):
    result = gimp.scratch(".png")
    lattice = run_example(gimp, "make-tile", saved(gimp, np.tile(cat[1], (6, 5, 1))), 0, result)
    assert np.allclose(lattice, (40, 0, 0, 30), atol=0.05) and read(result).shape == cat[1].shape


def test_join_scans(gimp):
    world, result = photograph("coffee.png")[:200], gimp.scratch(".png")
    scans = [saved(gimp, world[:, left : left + 260]) for left in (170, 340, 0)] + [
        saved(gimp, photograph("chelsea.png")[:99, :99])
    ]
    assert run_example(gimp, "join-scans", scans, result) == 1
    assert np.array_equal(read(result), world)
    assert "1 layer was not aligned" in gimp.messages()


def test_list_devices(gimp):
    assert "Portable Computing Language" in str(run_example(gimp, "list-devices"))
