"""How the gimp-correlate command reads files."""

import json
import shutil
import struct
import subprocess
import zlib
from pathlib import Path

import numpy as np
import pytest
import tifffile
from PIL import Image

import tiff_kinds
import xcf
from command import COMMAND, ODD_PROFILE, has_odd_profile
from pictures import read


@pytest.mark.native
def test_every_kind_of_tiff_looks_as_it_should(run, cat, tmp_path):
    kinds = tiff_kinds.write_all(tmp_path, cat[0])
    still = {"matrix": [1, 0, 0, 0, 1, 0, 0, 0, 1], "width": 200, "height": 150}
    Path("moves").write_text(f"{json.dumps(still)}\n" * len(kinds))
    notes = ["raised by 128", "raised by 32768", "extra channels", *["sRGB"] * 2, "12 bits", "10 bits", *["sRGB"] * 4]
    lines = run("align", "--transforms", "moves", "--output-dir", "out", *kinds, notes=notes)
    for line, (looks, allowed) in zip(lines, kinds.values(), strict=True):
        error = np.abs(tifffile.TiffFile(line["output"]).pages[0].asarray()[..., :3] - np.atleast_3d(looks)).mean()
        assert error < allowed and "page" not in line, line["file"]


def test_coordinates_are_the_files_own_pixels(run, cat):
    Image.fromarray(cat[0]).convert("CMYK").save("inks.tif")
    png, chunk = Path("scene.png").read_bytes(), b"oFFs" + struct.pack(">iiB", 30, 20, 0)
    Path("a.png").write_bytes(png[:33] + struct.pack(">I", 9) + chunk + struct.pack(">I", zlib.crc32(chunk)) + png[33:])
    lines = run("find", "--pattern", "eye.png", "--measure", "difference", "--threshold", "1", "a.png", "inks.tif")
    assert [(match["x"], match["y"]) for line in lines for match in line["matches"]] == [(90, 70)] * 2


def test_a_file_that_is_cut_short_is_an_error(run, cat):
    names = ["a.png", "a.jpg", "progressive.jpg", "a.tif", "a.gif", "a.bmp"]
    for name in names:
        Image.fromarray(cat[0]).save(name, progressive="progressive" in name)
        whole = Path(name).read_bytes()
        Path(name).write_bytes(whole[: len(whole) * 9 // 10])
        Path(f"padded-{name}").write_bytes(whole + bytes(99))
    lines = run("map", "--pattern", "eye.png", *names, *(f"padded-{name}" for name in names), status=1)
    assert all("cut short" in line["error"] for line in lines[:6]) and all(line["score"] > 0.9 for line in lines[6:])


def save_pages(name, frames, **options):
    first, *others = map(Image.fromarray, frames)
    first.save(name, save_all=True, append_images=others, **options)


def test_each_page_is_an_input(run, cat):
    frames = [np.full((150, 200, 3), 255, np.uint8) for _ in range(3)]
    for index, frame in enumerate(frames):
        frame[20:50, 10 + 50 * index : 50 + 50 * index] = cat[1]
    save_pages("x.tif", [frames[0], frames[1][:90, :120, 1].copy(), frames[2]])
    # Its later frames hold only what has changed.
    save_pages("x.gif", frames)
    save_pages("x.pdf", frames)
    lines = run("map", "--pattern", "eye.png", "--output-dir", "out", "x.tif", "scene.png", "x.gif")
    pages = [(page, 50 * page - 40, 20) for page in (1, 2, 3)]
    assert [(line.get("page"), round(line["x"]), round(line["y"])) for line in lines] == [
        *pages,
        (None, 90, 70),
        *pages,
    ]
    assert [line["file"] for line in lines] == ["x.tif"] * 3 + ["scene.png"] + ["x.gif"] * 3
    assert lines[1]["output"].endswith("out/x.tif.p2.map.png") and lines[3]["output"].endswith("/scene.png.map.png")
    assert read(lines[1]["output"]).shape[:2] == (90, 120)
    lines = run("align", "x.pdf")
    assert [line["dx"] * 200 / line["width"] for line in lines] == pytest.approx([0, -50, -100], abs=1)


def test_the_frames_of_a_gif_are_disposed_of_as_it_says(run):
    frames = "-dispose previous -page +10+10 eye.png -dispose background -page +60+10 eye.png -dispose none -page +110+10 eye.png"
    subprocess.run(["convert", "-dispose", "none", "scene.png", *frames.split(), "x.gif"], check=True)
    lines = run("find", "--pattern", "eye.png", "--threshold", "0.95", "x.gif")
    assert [sorted(match["x"] for match in line["matches"]) for line in lines] == [[90], [10, 90], [60, 90], [90, 110]]


def test_floats_come_through_a_merge_unchanged(run, cat):
    bright = np.float32(cat[0] / 50)
    tifffile.imwrite("a.tif", np.array([bright, bright]), photometric="rgb")
    run("merge", "--method", "lighten", "--save", "all.tif", "a.tif")
    assert np.array_equal(tifffile.TiffFile("all.tif").pages[0].asarray(), bright)


def test_a_stack_in_one_tiff_is_aligned_and_merged(run, cat):
    deep = np.uint16(cat[0][..., 1]) * 257
    tifffile.imwrite(
        "stack.tif",
        np.array([deep[y : y + 120, x : x + 160] for x, y in ((0, 0), (9, 5), (20, 3))]),
        photometric="minisblack",
    )
    lines = run("align", "stack.tif")
    assert [(line["page"], line["dx"], line["dy"]) for line in lines] == [(1, 0, 0), (2, 9, 5), (3, 20, 3)]
    Path("moves").write_text("\n".join(map(json.dumps, lines)))
    assert run("align", "--transforms", "moves", "--output-dir", "out", "stack.tif")[2]["dx"] == 20
    assert "is 3, and that of the files is 4" in run("align", "--transforms", "moves", "stack.tif", "eye.png", status=2)
    run("merge", "--method", "median", "--save", "all.png", "stack.tif")
    assert np.array_equal(read("all.png"), deep[:120, :160])
    assert "two files or more" in run("align", shutil.copy("all.png", "one.tif"), status=2)


def test_each_output_keeps_its_own_colours(run, cat):
    Image.fromarray(cat[0][5:, 9:]).save("b.png", icc_profile=ODD_PROFILE)
    first, second = (Image.open(line["output"]) for line in run("align", "--output-dir", "out", "scene.png", "b.png"))
    assert np.array_equal(np.array(first), cat[0]) and not ("icc_profile" in first.info and has_odd_profile(first))
    assert np.array_equal(np.array(second)[5:, 9:, :3], cat[0][5:, 9:]) and has_odd_profile(second)
    run("align", "--save", "all.xcf", "scene.png", "b.png", notes=["converted to the profile of the reference"])


def test_a_folder_gives_its_pictures_in_natural_order(run):
    Path("scans/empty").mkdir(parents=True)
    for name in ("p10.png", "P9.PNG", "p1.png", ".hidden.png", "notes.txt"):
        shutil.copy("scene.png", f"scans/{name}")
    for _ in range(2):
        words = ("--output-dir", "scans", "--format", " JPG", "scans", "scans/empty")
        *lines, empty = run("map", "--pattern", "eye.png", *words, status=1)
        assert [line["file"] for line in lines] == ["scans/p1.png", "scans/P9.PNG", "scans/p10.png"]
        assert Image.open(lines[0]["output"]).format == "JPEG" and "no pictures" in empty["error"]


def test_untagged_floats_are_light(run):
    for name, value in (("a.tif", 100), ("b.tif", 300)):
        tifffile.imwrite(name, np.full((20, 30), value, np.float64 if value > 200 else np.float32))
    run("merge", "--method", "mean", "--motion", "none", "--ghosts", "keep", "--save", "mean.tif", "a.tif", "b.tif")
    assert tifffile.imread("mean.tif") == pytest.approx(200, rel=1e-5)


def test_encoded_floats_stay_so_from_one_run_to_the_next(run, cat):
    tifffile.imwrite("light.tif", np.float32(cat[0] / 255) ** 2.2, photometric="rgb")
    as_they_lie = "merge", "--method", "darken", "--motion", "none", "--save"
    run(*as_they_lie, "floats.tif", "scene.png", "light.tif")
    run(*as_they_lie, "again.png", "floats.tif", "floats.tif", notes=["cuts off"])
    assert np.abs(read("again.png") / 257 - cat[0]).max() < 10


@pytest.mark.parametrize("order", "<>")
def test_an_imagej_stack_with_one_directory(run, cat, order):
    slices = np.uint16([cat[0][y : y + 120, x : x + 160, 1] for x, y in ((0, 0), (9, 5), (20, 3))]) * 200
    tifffile.imwrite("stack.tif", slices, imagej=True, truncate=True, byteorder=order, metadata={"axes": "ZYX"})
    assert len(tifffile.TiffFile("stack.tif").pages) == 1
    lines = run("align", "--output-dir", "out", "stack.tif")
    assert [(line["page"], line["dx"], line["dy"]) for line in lines] == [(1, 0, 0), (2, 9, 5), (3, 20, 3)]
    assert np.array_equal(read(lines[0]["output"]), slices[0])
    Path("stack.tif").write_bytes(Path("stack.tif").read_bytes()[:-20000])
    assert "cut short" in run("align", "stack.tif", status=1)[0]["error"]


@pytest.mark.parametrize("kind", ["imagej", "ome"])
def test_the_channels_of_a_hyperstack_are_no_frames(run, cat, kind):
    def write(channels):
        planes = np.array([cat[0].transpose(2, 0, 1)[channels]] * 4)
        tifffile.imwrite("stack.tif", planes, photometric="minisblack", metadata={"axes": "ZCYX"}, **{kind: True})

    write([0, 1])
    assert len(run("merge", "--save", "all.png", "stack.tif", notes=["channels become red, green"])) == 4
    assert np.abs(read("all.png") - cat[0] * (1, 1, 0)).max() <= 1
    write([0, 1, 2, 0])
    assert "hyperstack of 4 channels" in run("align", "stack.tif", status=1)[0]["error"]


def test_a_kind_of_tiff_that_cannot_be_read_is_named(run, cat):
    tifffile.imwrite("complex.tif", np.complex64(cat[0][..., 0]))
    tifffile.imwrite("long.tif", np.uint64(cat[0][..., 0]))
    tifffile.imwrite("palette.tif", np.float32(cat[0][..., 0]), extratags=[(320, "H", 3, (0, 0, 0))])
    with tifffile.TiffFile("palette.tif", mode="r+b") as file:
        file.pages[0].tags[262].overwrite(3)
    lines = run("map", "--pattern", "eye.png", "complex.tif", "long.tif", "palette.tif", "scene.png", status=1)
    for line, kind in zip(lines, ("complex numbers", "integers of 64 bits", "palette with float")):
        assert kind in line["error"]
    assert lines[3]["score"] == 1


def test_other_formats(run, cat):
    names = ["a.webp", "a.ppm", "a.jp2", "a.psd", "a.tga", "a[1].png"]
    for name in names[:-2]:
        subprocess.run(["convert", "scene.png", "-quality", "100", name], check=True)
    for name in names[-2:]:
        Image.fromarray(cat[0]).save(name)
    xcf.write(
        Path("a.xcf"), [xcf.Layer(cat[0]), xcf.Layer(cat[1], offsets=(5, 7)), xcf.Layer(0 * cat[0], visible=False)]
    )
    Path("b.xcf").write_text("no picture")
    broken, *lines, layers = run("find", "--pattern", "eye.png", "--threshold=0.99", "b.xcf", *names, "a.xcf", status=1)
    assert broken["error"].startswith("GIMP cannot open") and "gimp-correlate-" not in broken["error"]
    assert [round(line["matches"][0]["x"]) for line in lines] == [90] * len(names)
    assert [(match["x"], match["y"]) for match in layers["matches"]] == [(5, 7), (90, 70)]


def test_errors_speak_of_files(run):
    Image.new("RGBA", (50, 50)).save("blank.png")
    assert 'blank.png" is empty' in run("align", "blank.png", "scene.png", status=1)[1]["error"]
    assert 'blank.png" is wholly' in run("find", "--pattern", "blank.png", "scene.png", status=1)[0]["error"]


def test_isolate_is_a_switch(run, cat):
    loose = np.zeros((60, 70, 3), np.uint8)
    loose[15:45, 15:55] = cat[1]
    Image.fromarray(loose).save("loose.png")
    (match,) = run("find", "--isolate", "--pattern", "loose.png", "scene.png")[0]["matches"]
    assert (match["x"], match["y"]) == (75, 55)


ASKING = {
    "bash": 'source "$1"; COMP_WORDS=($2); COMP_CWORD=$((${#COMP_WORDS[@]} - 1)); _gimp_correlate; echo "${COMPREPLY[@]}"',
    "fish": 'source $argv[2]; complete -C "$argv[3]"',
    "zsh": """zmodload zsh/zpty; zpty shell zsh -fi
      zpty -w shell "fpath=($1:h \\$fpath); autoload compinit; compinit -uD"; zpty -w -n shell "$2"$'\\t\\ca#\\necho E"N"D\\n'
      zpty -r shell screen '*END*'; print -r -- $screen""",
}


@pytest.mark.native
@pytest.mark.parametrize("shell", ASKING)
def test_completion(shell):
    (script,) = (Path(COMMAND).parents[1] / "share").glob(f"{shell}*/*/*gimp-correlate*")
    for typed, offered in (("me", "erge"), ("find --iso", "late"), ("merge --method se", "ams")):
        words = [shell, "-c", ASKING[shell], shell, script, f"gimp-correlate {typed}"]
        assert offered in subprocess.check_output(words, text=True, timeout=30)
