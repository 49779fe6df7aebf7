"""What the gimp-correlate command writes, and what it leaves alone."""

import json
import os
import re
import resource
import shutil
import signal
import subprocess
from pathlib import Path

import numpy as np
import pytest
import tifffile
from PIL import Image

import xcf
from command import COMMAND, processes_of
from driver import wait_until
from pictures import read

MERGE = "merge", "--method", "mean"
MAP = "map", "--pattern", "eye.png", "--output-dir", "out"


@pytest.fixture
def photographs(run, cat):
    Path("p").mkdir()
    names = [f"p/{letter}.JPG" for letter in "abc"]
    for step, name in enumerate(names):
        Image.fromarray(cat[0][step : 140 + step, 2 * step : 190 + 2 * step]).save(name, quality=95)
    return names


def contents(folder="."):
    return {path: path.read_bytes() for path in Path(folder).rglob("*") if path.is_file()}


def test_a_tiff_that_repeats_itself_is_small(run, cat):
    tiled = np.tile(cat[1], (12, 12, 1))
    Image.fromarray(tiled).save("tiled.png")
    run("merge", "--method", "lighten", "--motion", "none", "--save", "out.tif", "tiled.png", "tiled.png")
    assert np.array_equal(np.array(Image.open("out.tif"))[..., :3], tiled)
    assert os.path.getsize("out.tif") < tiled.size / 5


def test_save_replaces_no_photograph(run, photographs):
    Path("link.jpg").symlink_to("p/b.JPG")
    before = contents()
    for words in (photographs, ("p/a.JPG", "p"), ("link.jpg", *photographs), ("scene.png", "p")):
        assert "--overwrite" in run(*MERGE, "--save", *words, status=2)
    assert contents() == before
    run(*MERGE, "--overwrite", "--save", "link.jpg", *photographs, notes=["replaces it"])
    assert Path("link.jpg").is_symlink() and contents()[Path("p/b.JPG")] != before[Path("p/b.JPG")]


@pytest.mark.parametrize("name", ["all.png", "all.jpg", "all.tif", "all.xcf"])
def test_save_replaces_its_own_result_until_that_is_changed(run, photographs, name):
    run(*MERGE, "--save", name, "p")
    Path(name).chmod(0o600)
    run(*MERGE, "--save", name, *photographs[:2], notes=["replaces it"])
    assert Path(name).stat().st_mode & 0o777 == 0o600
    assert "one of the inputs" in run(*MERGE, "--save", name, name, "p", status=2)
    changed = bytearray(Path(name).read_bytes())
    changed[len(changed) * 3 // 4] ^= 1
    Path(name).write_bytes(changed)
    assert "has been changed" in run(*MERGE, "--save", name, "p", status=2)
    assert Path(name).read_bytes() == changed


def test_an_output_folder_loses_nothing(run, cat):
    def output():
        return Path(run(*MAP, "scene.png")[0]["output"]).name

    assert output() == output() == "scene.png.map.png"
    retouched = Image.open("out/scene.png.map.png")
    retouched.rotate(5).save("out/scene.png.map.png")
    kept = contents("out")
    assert output() == output() == "scene.png.map-2.png"
    kept = contents("out") | kept
    # As from a second memory card.
    Image.fromarray(cat[0][5:]).save("scene.png")
    assert output() == "scene.png.map-3.png"
    assert contents("out").items() > kept.items()


def test_runs_side_by_side_keep_their_outputs_apart(run, environment):
    for folder in "ab":
        Path(folder).mkdir()
        shutil.copy("scene.png", f"{folder}/x.png")
    both = [subprocess.Popen([COMMAND, *MAP, f"{one}/x.png"], env=environment, stdout=subprocess.PIPE) for one in "ab"]
    outputs = [json.loads(command.communicate()[0])["output"] for command in both]
    assert [line["output"] for line in run(*MAP, "b/x.png", "./a/x.png")] == outputs[::-1]
    assert sorted(os.listdir("out")) == ["x.png.map-2.png", "x.png.map.png"]
    Image.open(outputs[0]).verify()


@pytest.mark.native
@pytest.mark.parametrize("name", ["all.png", "all.tif", "all.jpg"])
def test_a_file_that_lacks_its_last_bytes_replaces_nothing(run, photographs, environment, name):
    words = *MERGE, "--save", name, "p"
    run(*words)
    before, room = contents(), Path(name).stat().st_size - 100
    done = subprocess.run(
        [COMMAND, *words],
        env=environment,
        capture_output=True,
        check=False,
        preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (room, room)),
    )
    assert done.returncode == 1 and b"could not be written" in done.stdout
    assert contents() == before and not list(Path().glob(".*"))


@pytest.mark.native
def test_a_killed_command_leaves_nothing_behind(run, environment, tmp_path):
    Path("temporary").mkdir()
    words = [COMMAND, *MAP, "--format", "xcf", *["scene.png"] * 500]
    variables = environment | {"TMPDIR": str(tmp_path / "temporary")}
    with subprocess.Popen(words, env=variables, stdout=subprocess.PIPE, start_new_session=True) as command:
        command.stdout.readline()
        command.send_signal(signal.SIGKILL)
    written = Path("out/scene.png.map.xcf").stat()
    wait_until(lambda: not processes_of(environment), "all to end", seconds=20)
    assert os.listdir("out") == ["scene.png.map.xcf"] and not list(Path("temporary").glob(".gimp-correlate*"))
    assert Path("out/scene.png.map.xcf").stat() == written and xcf.read(Path("out/scene.png.map.xcf"))


def test_a_folder_leaves_out_merges_unless_it_has_nothing_else(run, photographs):
    run(*MERGE, "--save", "p/mean.png", "p")
    lines = run("merge", "--method", "median", "--save", "p/median.tif", "p", notes=["earlier merge"])
    assert [line["file"] for line in lines] == photographs
    for name in photographs:
        os.remove(name)
    assert [line["file"] for line in run(*MERGE, "--save", "both.png", "p")] == ["p/mean.png", "p/median.tif"]


PERSONAL = {
    "Exif.GPSInfo.GPSLatitude": "48/1 8/1 0/1",
    "Exif.Photo.BodySerialNumber": "SN123",
    "Exif.Photo.CameraOwnerName": "Owner",
    "Xmp.aux.LensSerialNumber": "LN456",
    "Xmp.photoshop.City": "Town",
    "Iptc.Application2.SubLocation": "Garden",
}
OTHERS = {
    "Exif.Image.Model": "Camera",
    "Exif.Image.Copyright": "Mine",
    "Exif.Photo.ExposureTime": "1/250",
    "Xmp.dc.subject": "cat",
    "Iptc.Application2.Caption": "Asleep",
}


@pytest.mark.parametrize("extension", ["png", "tif", "jpg"])
def test_metadata(run, photographs, extension):
    settings = [f"-Mset {key} {value}" for key, value in (PERSONAL | OTHERS).items()]
    subprocess.run(["exiv2", *settings, photographs[0]], check=True)
    for number, (options, kept) in enumerate(
        [((), OTHERS), (("--metadata=all",), PERSONAL | OTHERS), (("--metadata=none",), {})]
    ):
        run(*MERGE, *options, "--save", name := f"{number}.{extension}", "p")
        keys = subprocess.check_output(["exiv2", "-PEIXk", name], text=True).split()
        assert set(keys) & set(PERSONAL | OTHERS) == set(kept)
        assert not re.search("Thumbnail|Image2", " ".join(keys))
        if not options:
            assert not re.search(rb"SN123|LN456|Garden", Path(name).read_bytes())


def test_quality_and_compression(run, photographs):
    for name, options in {"low.jpg": ("--quality", "30"), "usual.jpg": (), "all.tif": (), "all.png": ()}.items():
        run(*MERGE, *options, "--save", name, "p")
    assert os.path.getsize("low.jpg") < 0.7 * os.path.getsize("usual.jpg")
    (page,) = tifffile.TiffFile("all.tif").pages
    assert page.compression == 8 and np.array_equal(page.asarray(), read("all.png"))


@pytest.mark.parametrize("method", ["focus", "lighten"])
def test_copies_with_masks_add_up_to_the_merge(run, photographs, method):
    run("merge", "--method", method, "--save", "all.png", "p")
    run("merge", "--method", method, "--output", "masks", "--save", "all.xcf", "p")
    line, _ = run("align", "--output-dir", "out", "all.xcf", "all.png")
    assert np.abs(read(line["output"])[..., :3] - np.float64(read("all.png"))).mean() < 1


def test_layer_names_stay_text(run):
    name = 'a") (gimp-quit 1) ("\\ é.png'
    shutil.copy("scene.png", name)
    run("align", "--save", "all.xcf", name, "eye.png")
    assert set(xcf.read(Path("all.xcf"))) == {name, "eye.png"}
