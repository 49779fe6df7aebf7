"""The gimp-correlate command."""

import json
import os
import pty
import re
import shutil
import signal
import subprocess
from pathlib import Path

import cv2
import numpy as np
import pytest
from PIL import Image

import xcf
from command import COMMAND, ODD_PROFILE, ORIENTATION, exif_with, has_odd_profile, processes_of
from desktop import new_display
from driver import SUFFIX, wait_until
from pictures import KEYSTONE, corners_apart, full_map, luminance, photograph, read, tilted, turned


def test_files_as_people_name_and_save_them(run, cat):
    names = ['a "b" \\ (c) $HOME; 100%.png', "-猫 ñ\n.PNG", os.fsdecode(b"caf\xe9.png"), "sub/scene.png", "scene.png"]
    Path("sub").mkdir()
    for name in names[:-1]:
        Path(name).write_bytes(Path("scene.png").read_bytes())
    upright = Image.Exif()
    upright[ORIENTATION] = 6
    Image.fromarray(np.rot90(cat[0])).save("turned.jpg", quality=98, exif=upright)
    Path("broken.png").write_text("no picture")
    lines = run(
        "map",
        "--pattern",
        "eye.png",
        "--output-dir",
        "out",
        "--",
        "broken.png",
        "gone.png",
        *names,
        "turned.jpg",
        status=1,
    )
    assert [line["file"] for line in lines] == [
        "broken.png",
        "gone.png",
        *(name.replace("\udce9", "\ufffd") for name in names),
        "turned.jpg",
    ]
    assert "cannot open" in lines[0]["error"] and "no such file" in lines[1]["error"]
    assert [(line["x"], line["y"], line["score"]) for line in lines[2:-1]] == [(90, 70, 1)] * 5
    assert (lines[-1]["x"], lines[-1]["y"]) == pytest.approx((90, 70), abs=0.2)
    assert len(os.listdir("out")) == 6
    assert read(lines[-2]["output"]).shape == (150, 200, 4)


def test_values_are_exact_and_no_input_is_replaced(run, cat):
    Path("scene.png.map.tif").write_bytes(cv2.imencode(".tif", cat[0])[1].tobytes())
    before = Path("scene.png.map.tif").read_bytes()
    options = ["--output=Values", "--extent", "valid", "--min-overlap", " 0,5", "--output-dir", "."]
    line, _ = run("map", "--pattern=eye.png", *options, "scene.png", "scene.png.map.tif")
    assert Path("scene.png.map.tif").read_bytes() == before
    assert np.abs(read(line["output"]) - full_map(*map(luminance, cat))[0][29:-29, 39:-39]).max() < 1e-4


def test_what_a_line_cannot_tell_is_noted_once(run, cat):
    Image.new("RGB", (9, 9), "grey").save("flat.png")
    too_long = "x" * 250 + ".png"
    shutil.copy("scene.png", too_long)
    xcf.write(Path("hidden.xcf"), [xcf.Layer(cat[0], visible=False)])
    files = ["eye.png", "scene.png", too_long, "hidden.xcf"]
    notes = ["one flat color"]
    lines = run("map", "--pattern", "flat.png", "--output-dir", "out", *files, status=1, notes=notes)
    assert lines[1]["score"] == 0 and "could not be written" in lines[2]["error"]
    assert "no visible layer" in lines[3]["error"]


def test_find_and_devices(run):
    Image.fromarray(photograph("coffee.png")[:90, :90]).save("other.png")
    found, none = run(
        "find", "--pattern", "eye.png", "--threshold", "0.99", "--max-matches", "1,000", "scene.png", "other.png"
    )
    assert found == {"file": "scene.png", "matches": [{"x": 90, "y": 70, "angle": 0, "scale": 1, "score": 1}]}
    assert none == {"file": "other.png", "matches": []}
    assert any("Portable" in device["name"] and "CPU" in device["details"] for device in run("devices"))


@pytest.mark.native
@pytest.mark.parametrize(
    ("places", "device"),
    [("-j2", r"{= \$_ = qw(auto cpu)[slot() - 1] =}"), ('--sshlogin 1/alpha,1/beta --workdir "$PWD"', "auto")],
    ids=["devices", "hosts"],
)
def test_a_folder_spread_by_gnu_parallel(run, environment, places, device):
    """As in docs/batches.md. Two names of one device stand in for two, and a local shell for ssh."""
    names = [f"scan {number}.png" for number in range(4)]
    for name in names:
        shutil.copy("scene.png", name)
    ssh = Path("ssh").resolve()
    # As sshd does, it starts elsewhere and sets SHELL, which parallel runs its job with.
    ssh.write_text(
        f'#!/bin/sh\necho "$1" >>{ssh}.log; shift; [ "$1" = -- ] && shift\ncd /; SHELL=/bin/sh exec sh -c "$*"\n'
    )
    ssh.chmod(0o755)
    script = f"""printf '%s\\n' scan*.png | parallel --will-cite --pipe -N2 {places} --keep-order \\
      "xargs -d '\\n' {COMMAND} map --pattern eye.png --output-dir out --device {device}" """
    variables = environment | {"PARALLEL_SSH": str(ssh)}
    lines = subprocess.check_output(["sh", "-c", script], env=variables).splitlines()
    assert [(line["file"], line["score"]) for line in map(json.loads, lines)] == [(name, 1) for name in names]
    assert len(os.listdir("out")) == len(names)
    if "sshlogin" in places:
        assert set(Path("ssh.log").read_text().split()) == {"alpha", "beta"}


def test_align(run, gimp):
    world = photograph("chelsea.png")
    Image.fromarray(world[75:225, 125:326]).convert("L").save("a.png", dpi=(600, 600))
    cv2.imwrite("b.png", turned(world, 4, 1, (9, -4))[75:225, 125:326, ::-1] * np.uint16(257))
    Image.fromarray(photograph("coffee.png")[:150, :200]).save("c.png")
    options = ["--motion", "rigid", "--canvas", "common", "--save", "all.xcf", "--output-dir", "out"]
    gone, a, b, c = run("align", *options, "gone.png", "a.png", "b.png", "c.png", status=1)
    assert "no such file" in gone["error"] and "was recognized" in c["error"]
    assert [a[key] for key in ("dx", "dy", "angle", "scale", "score")] == [0, 0, 0, 1, 1]
    assert [b[key] for key in ("dx", "dy", "angle", "scale")] == pytest.approx([9, -4, 4, 1], abs=0.05)
    first, second = (luminance(read(line["output"])[..., :3]) for line in (a, b))
    assert read(b["output"]).dtype == np.uint16 and np.abs(first - second).mean() < 0.02
    assert Image.open(b["output"]).info["dpi"] == pytest.approx((600, 600), abs=0.1)
    image, _ = gimp.load(Path("all.xcf").resolve())
    assert [gimp.call("gimp-item-get-name", layer) for layer in gimp.layers(image)] == ["c.png", "b.png", "a.png"]


@pytest.mark.parametrize("method", ["focus", "exposure", "mean", "seams"])
def test_the_command_and_the_plug_in_give_the_same_pixels(run, gimp, method):
    world = photograph("chelsea.png")
    frames = [turned(world, 1.3 * step, 1, (7 * step, -3 * step))[50:250, 100:350] for step in range(3)]
    names = [f"{number}.png" for number in range(3)]
    for name, frame in zip(names, frames):
        Image.fromarray(frame).save(name)
    image, *layers = gimp.open(*frames)
    run("merge", "--method", method, "--save", "all.png", *names)
    merged, theirs = read("all.png"), gimp.merge(image, method=method)[0]
    gimp.call("gimp-item-set-name", theirs, "theirs")
    assert np.array_equal(merged, xcf.read(gimp.saved(image))["theirs"][..., : merged.shape[2]])
    if method != "focus":
        return
    image, *layers = gimp.open(*frames)
    gimp.align(image, motion="rigid", canvas="all")
    run("align", "--motion", "rigid", "--canvas", "all", "--save", "all.xcf", *names)
    for ours, theirs in zip(*(xcf.read_drawables(path) for path in (Path("all.xcf"), gimp.saved(image))), strict=True):
        assert ours.offsets == theirs.offsets and np.array_equal(ours.pixels, theirs.pixels)


def test_align_gives_matrices(run):
    world = photograph("camera.png")[:400]
    cv2.imwrite("a.png", world)
    cv2.imwrite("b.png", tilted(world, KEYSTONE)[:380, :480])
    a, b = run("align", "--motion", "auto", "a.png", "b.png")
    assert [a[key] for key in ("matrix", "misfit", "width", "height")] == [[1, 0, 0, 0, 1, 0, 0, 0, 1], 0, 512, 400]
    assert corners_apart(b["matrix"], KEYSTONE, 480, 380) < 0.05
    assert (b["width"], b["height"]) == (480, 380) and 0 < b["misfit"] < 0.3


@pytest.mark.parametrize("words", [["align"], ["merge", "--method", "mean", "--motion", "shift", "--save", "all.png"]])
def test_explain_tells_what_won_and_why_nothing_did(run, cat, words):
    Image.fromarray(cat[0][:130, :170]).save("first.png")
    Image.fromarray(cat[0][9:139, 21:191]).save("second.png")
    Image.fromarray(np.random.default_rng(1).integers(0, 256, (130, 170, 3), np.uint8)).save("noise.png")
    files = "first.png", "second.png", "noise.png"
    lines = run(*words, "--explain", *files, status=1)
    reference, moved, unrelated = (line.pop("explanation") for line in lines)
    Path("all.png").unlink(missing_ok=True)
    assert lines == run(*words, *files, status=1)
    assert reference == []

    assert [(pair["onto"], pair["reason"]) for pair in moved] == [("first.png", "only-candidate")]
    (search,) = moved[0]["searches"]
    (winner,) = (one for one in search["hypotheses"] if one["verdict"] == "chosen")
    assert winner["proposer"] in search["proposers"] and not search["masked"]
    assert winner["refined"] == lines[1]["matrix"] == [1, 0, 21, 0, 1, 9, 0, 0, 1]
    assert winner["proposed"] == pytest.approx(winner["refined"], abs=1)
    assert winner["agreement"] > 0.99 and winner["evidence"] > 14

    assert [(pair["onto"], pair["failure"]) for pair in unrelated] == [(name, "no-match") for name in files[:2]]
    tried = [one for pair in unrelated for search in pair["searches"] for one in search["hypotheses"]]
    assert {one["verdict"] for one in tried} == {"unverified"}
    assert max(one["evidence"] for one in tried) < 14


def test_an_alignment_of_proofs_is_reused_on_larger_files(run):
    world = photograph("camera.png")[:400]
    for name, pixels in {"a": tilted(world, KEYSTONE), "b": world, "c": photograph("coins.png")}.items():
        cv2.imwrite(f"{name}.png", pixels)
        cv2.imwrite(f"small-{name}.png", cv2.resize(pixels, None, fx=0.5, fy=0.5, interpolation=cv2.INTER_AREA))
    proofs = run(
        "align", "--motion", "auto", "--reference", "small-b.png", *(f"small-{name}.png" for name in "abc"), status=1
    )
    Path("moves").write_text("\ufeff" + "".join(json.dumps(line) + "\r\n\r\n" for line in proofs))
    a, b, c = run("align", "--transforms", "moves", "--output-dir", "out", "a.png", "b.png", "c.png", status=1)
    assert corners_apart(a["matrix"], KEYSTONE, 512, 400) < 0.2 and a["score"] == proofs[0]["score"]
    assert np.array_equal(read(b["output"]), world) and "earlier run" in c["error"]
    assert np.abs(read(a["output"])[40:-40, 40:-40, 0] - np.float64(world)[40:-40, 40:-40]).mean() < 3

    # Nothing is measured, so a blank file moves as well.
    cv2.imwrite("blank.png", np.zeros((400, 512), np.uint8))
    reuse = "align", "--transforms", "moves"
    assert run(*reuse, "blank.png", "blank.png", "c.png", status=1)[0]["matrix"] == a["matrix"]
    cv2.imwrite("cropped.png", world[:200])
    run(*reuse, "cropped.png", "b.png", "c.png", status=1, notes=["512 × 200 pixels, which is not the shape"])
    assert "another file is the reference" in run(*reuse, "--reference=a.png", "a.png", "b.png", "c.png", status=2)


def test_transforms_go_by_name_where_the_names_agree(run, cat):
    Path("proofs").mkdir()
    for name, (x, y) in {"f1": (0, 0), "f2": (9, 5), "f10": (20, 3)}.items():
        for path in (f"proofs/{name}.png", f"{name}.tif"):
            Image.fromarray(cat[0][y : y + 120, x : x + 160]).save(path)
    Path("moves").write_text("\n".join(map(json.dumps, run("align", "proofs"))))
    for pattern in ("proofs/*.png", "f*.tif"):
        lines = run("align", "--transforms", "moves", *sorted(map(str, Path().glob(pattern))))
        assert [(Path(line["file"]).stem, line["dx"]) for line in lines] == [("f1", 0), ("f10", 20), ("f2", 9)]
    assert "in another place" in run("align", "--transforms", "moves", "f1.tif", "f10.tif", "scene.png", status=2)


def test_a_flexible_alignment_is_replayed_whole(run):
    world = photograph("camera.png")[:400]
    y, x = np.float32(np.indices(world.shape))
    bent = cv2.remap(world, x + 3 * np.sin(y / 60), y + 3 * np.sin(x / 70), cv2.INTER_CUBIC)
    for name, pixels in {"a": world, "b": bent}.items():
        cv2.imwrite(f"{name}.png", pixels)
        cv2.imwrite(f"{name}.tif", cv2.resize(pixels, None, fx=2, fy=2, interpolation=cv2.INTER_CUBIC))
    measured = run("align", "--motion", "flexible", "--output-dir", "first", "a.png", "b.png")
    Path("moves").write_text("\n".join(map(json.dumps, measured)))
    again = run("align", "--transforms", "moves", "--output-dir", "again", "a.png", "b.png")
    assert np.array_equal(read(again[1]["output"]), read(measured[1]["output"]))
    a, b = (read(line["output"]) for line in run("align", "--transforms=moves", "--output-dir=large", "a.tif", "b.tif"))
    assert np.abs(np.float64(a) - b[..., 0])[40:-40, 40:-40].mean() < 2.5
    measured[1]["correction"][20] = 1e9
    Path("moves").write_text("\n".join(map(json.dumps, measured)))
    assert '"correction" is damaged' in run("align", "--transforms", "moves", "a.png", "b.png", status=2)


STILL = '{"matrix": [1, 0, 0, 0, 1, 0, 0, 0, 1], "width": 9, "height": 9}'


@pytest.mark.parametrize(
    ("lines", "message"),
    [
        ([STILL], "is 1, and that of the files is 2"),
        (["\0".join(STILL)] * 2, "not UTF-8"),
        ([STILL, "", "{"], "Line 3 of .* not a JSON object"),
        ([STILL.replace("0, 1]", '0, "1"]'), STILL], "Line 1 of .* nine numbers"),
        ([STILL, STILL.replace("[1", "[0")], "Line 2 of .* cannot be inverted"),
        ([STILL, STILL.replace("9}", "0}")], "Line 2 of .*height"),
        ([STILL.replace("[1", "[2")] * 2, "no line for the reference"),
    ],
)
def test_transforms_that_do_not_fit_are_refused(run, lines, message):
    Path("moves").write_text("\n".join(lines))
    assert re.search(message, run("align", "--transforms=moves", "--output-dir=out", "scene.png", "eye.png", status=2))
    assert not Path("out").exists()


def test_half_floats_do_not_cost_other_files_their_sixteen_bits(run):
    world = photograph("camera.png")[60:260, 150:400] / 255
    fine = (world[5:, 9:] * 65000).astype(np.uint16)
    xcf.write(Path("half.xcf"), [xcf.Layer(world.astype(np.float16))])
    cv2.imwrite("fine.png", fine)
    for files in (["half.xcf", "fine.png"], ["fine.png", "half.xcf"]):
        lines = run("align", "--reference", "fine.png", "--output-dir", "out", *files)
        saved = read(lines[files.index("fine.png")]["output"])
        assert np.abs(np.atleast_3d(saved)[..., 0] * 65535 - fine).max() < 0.5


@pytest.mark.parametrize("deep", [False, True], ids=["png", "tiff"])
def test_aligned_pictures_keep_their_exposure_and_stay_upright(run, cat, deep):
    for name, pixels, iso in (("a.jpg", cat[0], 100), ("b.jpg", cat[0][5:, 9:], 800)):
        Image.fromarray(np.rot90(pixels)).save(name, quality=98, exif=exif_with(iso, orientation=6))
    xcf.write(Path("c.xcf"), [xcf.Layer(cat[0] / np.float32(255) if deep else cat[0])])
    lines = run("align", "--output-dir", "out", "a.jpg", "b.jpg", "c.xcf")
    for line, iso in zip(lines, (100, 800)):
        assert read(line["output"]).shape[:2] == (150, 200)
        tags = subprocess.check_output(["exiv2", "-Pkv", line["output"]], text=True)
        assert re.search(rf"ISOSpeedRatings +{iso}\n", tags) and not re.search("Orientation +[2-8]", tags)


def test_aligned_pictures_keep_their_colour_profile(run, cat):
    Image.fromarray(cat[0]).save("a.png", icc_profile=ODD_PROFILE)
    Image.fromarray(cat[0][5:, 9:]).save("b.png", icc_profile=ODD_PROFILE)
    saved = Image.open(run("align", "--output-dir", "out", "a.png", "b.png")[1]["output"])
    assert np.array_equal(np.array(saved)[5:, 9:, :3], cat[0][5:, 9:])
    assert has_odd_profile(saved)


@pytest.mark.parametrize("name", ["all.png", "all.TIF", "all.jpeg"])
def test_a_merge_has_the_profile_and_exposure_of_its_reference(run, cat, name):
    Image.fromarray(cat[0]).save("b.jpg", quality=100, subsampling=0, icc_profile=ODD_PROFILE, exif=exif_with(800))
    Image.fromarray(cat[0][5:, 9:, [1, 0, 2]]).save("a.jpg", quality=100, subsampling=0, exif=exif_with(100))
    words = ("merge", "--method", "mean", "--reference", "b.jpg", "--save", name, "a.jpg", "gone.png", "b.jpg")
    first, gone, reference = run(*words, status=1)
    assert (round(first["dx"]), round(first["dy"])) == (9, 5) and "no such file" in gone["error"]
    assert first["output"] == reference["output"] == str(Path(name).absolute())
    saved = Image.open(name)
    assert saved.mode == "RGB" and cv2.PSNR(np.array(saved), cat[0]) > 36 and has_odd_profile(saved)
    assert re.search(r"ISOSpeedRatings +800\n", subprocess.check_output(["exiv2", "-Pkv", name], text=True))


def test_a_merge_can_be_cropped_and_brightened(run, cat):
    for name, part in (("a.png", cat[0][:130, :140]), ("b.png", cat[0][10:, 60:] // 2)):
        Image.fromarray(part).save(name)
    run("merge", "--method", "seams", "--canvas", "common", "--save", "wide.png", "a.png", "b.png")
    assert read("wide.png").shape == (120, 200, 3)
    for stops in ("-1", "0", "1"):
        run("merge", "--method", "exposure", "--brightness", stops, "--save", f"at{stops}.png", "a.png", "b.png")
    assert read("at-1.png").mean() + 20 < read("at0.png").mean() < read("at1.png").mean() - 20


def test_a_merge_is_saved_whole_or_not_at_all(run, cat):
    Image.fromarray(cat[0][5:, 9:]).save("b.png")
    run("merge", "--output", "masks", "--save", "all.xcf", "scene.png", "b.png")
    earlier = Path("all.xcf").read_bytes()
    assert set(xcf.read(Path("all.xcf"))) == {"Sharp throughout", "scene.png (aligned)", "b.png (aligned)"}
    lines = run("merge", "--save", "all.xcf", "scene.png", "gone.png", status=1, notes=["replaces it"])
    assert 'gone.png" cannot be used' in lines[0]["error"] and Path("all.xcf").read_bytes() == earlier
    assert sorted(os.listdir()) == ["all.xcf", "b.png", "eye.png", "scene.png"]


@pytest.mark.parametrize(
    ("words", "message"),
    [
        ("merge scene.png eye.png", "with --save"),
        ("merge --output masks --save all.png scene.png eye.png", "must end in .xcf"),
        ("", "map, find, align"),
        ("map scene.png", "--pattern"),
        ("map --pattern eye.png --colour scene.png", "Unknown option --colour"),
        ("find --pattern eye.png --measure raw scene.png", '"normalized", "difference"'),
        ("find --pattern eye.png --threshold high scene.png", "needs a number"),
        ("find --pattern eye.png --max-scale 1,000 scene.png", "two ways"),
        ("find --pattern eye.png --max-matches 200,000 scene.png", "is 200000, which is out of range"),
        ("find --pattern eye.png --max-matches 200.000 --max-angle 181 scene.png", "is 181, which is out of range"),
        ("find --pattern eye.png --max-angle 200 scene.png", "from 0 to 180"),
        ("map --pattern eye.png --device abacus scene.png", "No OpenCL device matches"),
        ("align --apply none --output-dir out scene.png eye.png", "would not be aligned"),
        ("map --pattern eye.png --output-dir= scene.png", "--output-dir is empty"),
        ("merge --save a.jpg --quality 0 scene.png eye.png", "from 1 to 100"),
        ("merge --save a.jpg --metadata some scene.png eye.png", '"safe", "all", "none"'),
        ("align --save a.xcf a.xcf scene.png", "one of the inputs"),
        ("map --pattern eye.png --format tif scene.png", "Give a folder too"),
        ("map --pattern eye.png --output-dir out --format doc scene.png", "one of png, tif"),
        ("--completion csh", "bash, zsh and fish"),
        ("align scene.png", "two files or more"),
    ],
)
def test_wrong_usage(run, words, message):
    assert message in run(*words.split(), status=2)
    assert sorted(os.listdir()) == ["eye.png", "scene.png"]


def test_help_and_version():
    def output(*words):
        return subprocess.run([COMMAND, *words], capture_output=True, text=True, check=True).stdout

    assert re.fullmatch(r"gimp-correlate \d+\.\d+\.\d+\n", output("--version"))
    assert "gimp-correlate align" in output("--help")
    manual = (Path(__file__).parents[2] / "data/gimp-correlate.1").read_text().replace("\\-", "-")
    options = {
        option
        for command in ("map", "find", "align", "merge")
        for option in re.findall(r"  (--[\w-]+)", output(command, "--help"))
    }
    assert "--max-angle" in options and all(option in manual for option in options)


@pytest.mark.native
def test_memory_stays_flat_over_a_thousand_files(run, environment, cat):
    xcf.write(Path("scene.xcf"), [xcf.Layer(cat[0])])
    words = [COMMAND, "map", "--pattern", "eye.png", "--output-dir", "out", *["scene.xcf", *["scene.png"] * 99] * 15]

    def resident_mebibytes():
        pages = [Path(f"/proc/{one}/statm").read_text().split()[1] for one in processes_of(environment).values()]
        return sum(map(int, pages)) * os.sysconf("SC_PAGE_SIZE") / 2**20

    with subprocess.Popen(words, env=environment, stdout=subprocess.PIPE) as command:
        sizes = [resident_mebibytes() for count, _ in enumerate(command.stdout) if count in (100, 1000)]
    print(sizes)
    # A scene or a map that stayed behind would come to 80 MiB.
    assert command.returncode == 0 and sizes[1] - sizes[0] < 20


@pytest.mark.native
def test_gimp_is_found_at_run_time_or_given(run, environment, monkeypatch, cat):
    xcf.write(Path("scene.xcf"), [xcf.Layer(cat[0])])
    real = shutil.which(f"gimp-console-{SUFFIX}")

    def stand_in(name, skipped=0):
        program = Path("my programs", name).resolve()
        program.parent.mkdir(exist_ok=True)
        program.write_text(
            f'#!/bin/sh\necho "${{0##*/}} $*" >{Path.cwd()}/started\nshift {skipped}\nPATH=/usr/bin exec {real} "$@"\n'
        )
        program.chmod(0o755)
        return program

    def started_by(*options):
        assert run("map", *options, "--pattern", "eye.png", "scene.xcf")[0]["score"] == 1
        return Path("started").read_text()

    monkeypatch.setitem(environment, "PATH", str(Path("my programs").resolve()))
    lacking, plain = run("map", "--pattern", "eye.png", "scene.xcf", "scene.png", status=1)
    assert "GIMP was not found" in lacking["error"] and plain["score"] == 1
    stand_in("flatpak", skipped=3)
    assert started_by().startswith("flatpak run --die-with-parent org.gimp.GIMP --no-interface")
    later = stand_in(f"gimp-console-{SUFFIX[0]}.12")
    assert started_by().startswith(later.name)
    assert started_by("--gimp", stand_in("my gimp")).startswith("my gimp")
    assert started_by("--gimp", "flatpak run '$HOME;' x").startswith("flatpak run $HOME; x --no-interface")
    assert "--gimp needs a command" in run("devices", "--gimp", "'open", status=2)
    assert "abacus" in run("map", "--gimp", "abacus", "--pattern", "eye.png", "scene.xcf", status=1)[0]["error"]
    # A Flatpak's command is the GIMP with windows, which from GIMP 3 on needs a display even to show none.
    monkeypatch.setitem(environment, "PATH", os.environ["PATH"])
    with new_display() as display:
        monkeypatch.setitem(environment, "DISPLAY", display)
        assert run("map", "--gimp", f"gimp-{SUFFIX}", "--pattern", "eye.png", "scene.xcf")[0]["score"] == 1


@pytest.mark.native
def test_a_folder_that_is_gone_is_an_error(run, monkeypatch):
    Path("gone").mkdir()
    monkeypatch.chdir("gone")
    Path("../gone").rmdir()
    assert run("map", "--pattern", "eye.png", "scene.png", status=1, notes=["No such file or directory"]) == []


@pytest.mark.native
def test_progress_a_crash_of_gimp_and_ctrl_c(run, environment, cat):
    xcf.write(Path("scene.xcf"), [xcf.Layer(cat[0])])
    terminal, its_end = pty.openpty()
    words = [COMMAND, "map", "--pattern", "eye.png", "--output-dir", "out", *["scene.xcf"] * 500]
    with subprocess.Popen(words, env=environment, stdout=subprocess.PIPE, stderr=its_end, text=True) as command:
        assert json.loads(command.stdout.readline())["score"] == 1
        assert b"0 of 500 files" in os.read(terminal, 1000)
        os.kill(next(one for name, one in processes_of(environment).items() if "console" in name), signal.SIGKILL)
        assert "GIMP cannot open" in next(line for line in command.stdout if "error" in line)
        assert json.loads(command.stdout.readline())["score"] == 1
        command.send_signal(signal.SIGINT)
        assert command.wait(20) == 130
    assert not list(Path("out").glob(".*"))
    wait_until(lambda: not processes_of(environment), "GIMP to end", seconds=10)
