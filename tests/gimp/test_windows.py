"""The filters as a person uses them."""

import os
import signal
import subprocess
import time
from concurrent.futures import ThreadPoolExecutor, wait
from pathlib import Path

import cv2
import numpy as np
import pytest
from scipy.ndimage import label

from desktop import HEIGHT, WIDTH, new_desktop
from driver import V3, wait_until
from pictures import buttons_on_panels, photograph, turned
from spheres import Camera, room
from xcf import Layer

# At the right end of the status bar, left of the dock.
CANCEL_BUTTON = (1010, HEIGHT - 16)
FLOAT_LINEAR = 600


@pytest.fixture(scope="module")
def running_desktop(tmp_path_factory):
    with new_desktop(tmp_path_factory.mktemp("desktop")) as desktop:
        yield desktop


@pytest.fixture
def desktop(running_desktop):
    yield running_desktop
    assert not running_desktop.gimp.complaints()
    assert not running_desktop.windows("Message")


def processor_seconds(process):
    fields = Path(f"/proc/{process}/stat").read_text().split()
    return (int(fields[13]) + int(fields[14])) / os.sysconf("SC_CLK_TCK")


def spooled_bytes(process):
    files = Path(f"/proc/{process}/fd").iterdir()
    return sum(file.stat().st_size for file in files if ".pixels" in os.path.realpath(file))


def cyan_in(desktop, dialog, name):
    red, green, blue = desktop.screenshot(name, dialog)[..., :3].transpose(2, 0, 1).astype(int)
    return (green > red + 70) & (abs(green - blue) < 12)


def outlines_in(desktop, dialog, name):
    """How many outlines the preview shows."""
    return label(cyan_in(desktop, dialog, name), np.ones((3, 3)))[1]


def test_map_dialog_undo_and_repeat(desktop, cat):
    gimp = desktop.gimp
    image, scene, pattern = desktop.show(Layer(cat[0], name="cat"), Layer(cat[1], name="eye"))
    assert (gimp.folder / "profile/pluginrc").read_bytes().count(b'(menu-path "<Image>/Filters/Correlate")') == 8
    dialog = desktop.open_dialog("Correlation Map")
    desktop.keys("alt+e", "Down", "alt+v", "alt+d", "Down")
    wait_until(lambda: outlines_in(desktop, dialog, "map.png") == 1, "the preview")
    desktop.keys("alt+o")
    desktop.wait_for(lambda: len(gimp.layers(image)) == 3, "the map")
    first = gimp.pixels(gimp.layers(image)[1])
    assert gimp.call("gimp-item-get-name", gimp.layers(image)[1]) == "Correlation of eye in cat"
    assert first.shape == (121, 161, 4)

    desktop.keys("ctrl+z")
    desktop.wait_for(lambda: gimp.layers(image) == [pattern, scene], "Undo")
    desktop.keys("ctrl+f")
    desktop.wait_for(lambda: len(gimp.layers(image)) == 3, "Repeat")
    assert np.array_equal(gimp.pixels(gimp.layers(image)[1]), first)

    desktop.keys("ctrl+shift+f")
    desktop.focus("^Correlation Map$")
    desktop.keys("Escape")
    desktop.wait_for(lambda: len(gimp.layers(image)) == 3, "Cancel")


def test_find_dialog_undo_and_repeat(desktop):
    gimp = desktop.gimp
    image, _ = desktop.show(photograph("coins.png"))
    gimp.call("gimp-image-select-rectangle", image, 2, 76, 33, 49, 46)
    before = gimp.call("gimp-selection-bounds", image)
    dialog = desktop.open_dialog("Find Matches")
    # The coins are alike only in their outlines, and score far under the usual threshold.
    wait_until(lambda: 22 <= outlines_in(desktop, dialog, "find.png") <= 24, "the preview", seconds=40)
    desktop.enter("t", "0,8")
    wait_until(lambda: outlines_in(desktop, dialog, "find.png") == 6, "the preview to follow", seconds=20)
    for keys, bounds in (("alt+o", [1, 19, 33, 361, 220]), ("ctrl+z", before), ("ctrl+f", [1, 19, 33, 361, 220])):
        desktop.keys(keys)
        desktop.wait_for(lambda bounds=bounds: gimp.call("gimp-selection-bounds", image) == bounds, keys)


def test_a_rough_selection_all_layers_and_clicks(tmp_path):
    ground, buttons = buttons_on_panels()
    # One with another label is a near miss.
    cv2.rectangle(buttons, (452, 104), (475, 123), (205, 175, 175, 255), -1)
    with new_desktop(tmp_path) as desktop:
        gimp = desktop.gimp
        image, *_ = desktop.show(ground, buttons)
        gimp.call("gimp-image-select-rectangle", image, 2, 290, 60, 20, 20)
        dialog = desktop.open_dialog("Find Matches")
        desktop.keys("alt+y")
        desktop.wait_until_still(dialog)

        def wait_for_outlines(count):
            wait_until(lambda: outlines_in(desktop, dialog, "buttons.png") == count, f"{count} outlines", seconds=20)
            desktop.wait_until_still(dialog)

        # The dialog keeps the focus.
        gimp.call("gimp-image-select-rectangle", image, 2, 205, 7, 90, 56)
        wait_for_outlines(9)
        desktop.screenshot("near-miss.png", dialog)
        for place, count in (((589, 280), 10), ((77, 180), 9), ((205, 180), 8), ((205, 180), 9)):
            desktop.xdotool("mousemove", "--window", dialog, *place, "click", 1)
            wait_for_outlines(count)
        desktop.keys("alt+o")
        desktop.wait_for(lambda: gimp.call("gimp-selection-bounds", image) == [1, 5, 7, 495, 143], "OK")
        assert (gimp.selection(image)[30::80, 50::100] > 0).tolist() == [[False] + [True] * 4, [True] * 5]


def test_a_problem_shows_before_ok_and_goes_once_it_is_mended(desktop, cat):
    gimp = desktop.gimp
    image, scene, pattern = desktop.show(cat[0], np.full((30, 40, 3), 99, np.uint8))
    dialog = desktop.open_dialog("Find Matches")
    desktop.keys("alt+m", "Home", "alt+p", "Home", "Down")
    desktop.wait_until_still(dialog)
    assert outlines_in(desktop, dialog, "problem.png") == 0
    desktop.keys("alt+o")
    desktop.wait_until_still(dialog)
    assert desktop.windows("^Find Matches$") and not gimp.call("gimp-image-is-dirty", image)

    desktop.xdotool("windowactivate", "--sync", desktop.window)
    gimp.call("gimp-image-remove-layer", image, pattern)
    gimp.call("gimp-image-select-rectangle", image, 2, 90, 70, 40, 30)
    desktop.focus("^Find Matches$")
    desktop.keys("alt+p", "Home")
    desktop.enter("t", "0.99")
    wait_until(lambda: outlines_in(desktop, dialog, "mended.png") == 1, "the preview", seconds=20)
    desktop.keys("Escape")
    desktop.wait_for(lambda: gimp.layers(image) == [scene], "Cancel")


def test_the_preview_follows_the_pixels_and_the_window(desktop, cat):
    _, _, pattern = desktop.show(cat[0], 255 - cat[1])
    dialog = desktop.open_dialog("Find Matches")
    desktop.keys("alt+m", "Home", "alt+p", "Home", "Down")
    desktop.enter("t", "0.99")
    desktop.wait_until_still(dialog)
    assert outlines_in(desktop, dialog, "negative.png") == 0

    desktop.xdotool("windowactivate", "--sync", desktop.window)
    desktop.gimp.call("gimp-drawable-invert", pattern, 0)
    desktop.focus("^Find Matches$")
    wait_until(lambda: outlines_in(desktop, dialog, "positive.png") == 1, "the new pixels", seconds=20)

    small = cyan_in(desktop, dialog, "small.png").any(axis=0).sum()
    desktop.xdotool("windowmove", dialog, 0, 0, "windowsize", "--sync", dialog, WIDTH, HEIGHT)
    wait_until(lambda: cyan_in(desktop, dialog, "large.png").any(axis=0).sum() > 1.3 * small, "a larger picture", 20)
    desktop.keys("Escape")
    desktop.wait_for(lambda: True, "Cancel")


@pytest.mark.skipif(not V3, reason="GIMP 2.10 has no presets")
def test_a_preset_is_loaded_although_its_device_is_gone(desktop):
    gimp = desktop.gimp
    image, _ = desktop.show(photograph("coins.png"))
    gimp.call("gimp-image-select-rectangle", image, 2, 80, 37, 41, 38)
    dialog = desktop.open_dialog("Find Matches")
    desktop.enter("t", "0.7")
    desktop.keys("alt+s")
    (preset,) = wait_until(lambda: list(gimp.folder.rglob("*find.default")), "the preset", seconds=10)
    assert '"auto"' in preset.read_text()
    preset.write_text(preset.read_text().replace('"auto"', '"Acme: Abacus"'))
    desktop.enter("t", "0.8")
    wait_until(lambda: outlines_in(desktop, dialog, "preset.png") == 4, "the preview", seconds=40)
    desktop.keys("alt+l")
    wait_until(lambda: outlines_in(desktop, dialog, "preset.png") == 6, "the preset's preview", seconds=20)
    desktop.keys("alt+o")
    desktop.wait_for(lambda: gimp.call("gimp-selection-bounds", image) == [1, 23, 37, 357, 216], "OK")
    (last,) = gimp.folder.rglob("*find.last")
    assert "Abacus" not in last.read_text()


def test_align_dialog_undo_and_repeat(desktop):
    gimp, world = desktop.gimp, photograph("chelsea.png")
    frames = [turned(world, *row)[40:260, 70:380] for row in ((0,), (5, 1, (8, -6)), (0, 1, (-20, 11)))]
    image, *layers = desktop.show(*frames)
    gimp.call("gimp-image-select-rectangle", image, 2, 40, 30, 200, 150)

    def state():
        return gimp.size(image), [gimp.offsets(layer) for layer in layers], gimp.call("gimp-selection-bounds", image)

    before = state()
    dialog = desktop.open_dialog("Align Layers by Content")
    # It opens on the automatic motion.
    desktop.keys("alt+n", "End")
    desktop.screenshot("align.png", dialog)
    desktop.keys("alt+o")
    desktop.wait_for(lambda: state() != before, "the alignment")
    after = state()
    assert np.subtract(after[1][2], after[1][0]).tolist() == [-20, 11] and after[0][0] > 330
    resampled = gimp.pixels(layers[1])
    desktop.keys("ctrl+z")
    desktop.wait_for(lambda: state() == before, "Undo")
    assert all(np.array_equal(gimp.pixels(layer), frame) for layer, frame in zip(layers, frames))
    desktop.keys("ctrl+y")
    desktop.wait_for(lambda: state() == after, "Redo")
    assert np.array_equal(gimp.pixels(layers[1]), resampled)
    desktop.keys("ctrl+z")
    desktop.wait_for(lambda: state() == before, "Undo")
    desktop.keys("ctrl+f")
    desktop.wait_for(lambda: state() == after, "Repeat")


def test_merge_dialog_undo_and_repeat(desktop):
    gimp, world = desktop.gimp, photograph("chelsea.png")
    image, *layers = desktop.show(world[:, 170:], world[:, :300])
    # By its summary, since GIMP has commands of nearly that name.
    dialog = desktop.open_dialog("Stack and Blend Layers", words="focus stack")

    def width_of_picture():
        red, _, blue = desktop.screenshot("merge.png", dialog)[20:440, 20:640, :3].transpose(2, 0, 1).astype(int)
        return (red > blue + 20).any(0).sum() / max((red > blue + 20).any(1).sum(), 1)

    wait_until(lambda: width_of_picture() > 1.4, "the pieces to be known as such", seconds=30)
    desktop.keys("alt+g", "Home")
    wait_until(lambda: 0.8 < width_of_picture() < 1.15, "the reference's view", seconds=30)
    desktop.keys("alt+g", "End")
    wait_until(lambda: width_of_picture() > 1.4, "both pieces", seconds=30)
    desktop.wait_until_still(dialog)
    plain = np.int16(desktop.screenshot("plain.png", dialog)[20:440, 20:640])
    desktop.keys("alt+e")
    wait_until(
        lambda: np.abs(desktop.screenshot("sources.png", dialog)[20:440, 20:640] - plain).mean() > 10, "the tints"
    )
    desktop.keys("alt+o")
    desktop.wait_for(lambda: gimp.size(image) == (451, 300), "the merge")
    assert np.array_equal(gimp.pixels(gimp.layers(image)[0])[..., :3], world)
    chosen = gimp.call("gimp-image-get-selected-layers" if V3 else "gimp-image-get-active-layer", image)
    assert chosen in (gimp.layers(image)[0], gimp.layers(image)[:1])
    desktop.keys("ctrl+z")
    desktop.wait_for(lambda: gimp.size(image) == (281, 300) and gimp.layers(image) == layers[::-1], "Undo")
    desktop.keys("ctrl+f")
    desktop.wait_for(lambda: gimp.size(image) == (451, 300) and len(gimp.layers(image)) == 3, "Repeat")


def test_merge_forgets_the_motion_for_another_image_and_hides_what_sticks_out(desktop):
    gimp, world = desktop.gimp, photograph("coffee.png")
    for keys, size in ((("alt+m", "Home", "Down"), (360, 300)), ((), (600, 400))):
        image, _, upper = desktop.show(world[100:, :360], world[:300, 240:])
        desktop.open_dialog("Stack and Blend Layers", words="focus stack")
        desktop.keys(*keys, "alt+o")
        desktop.wait_for(lambda image=image: len(gimp.layers(image)) == 3, "the merge")
        desktop.wait_for(lambda image=image, size=size: gimp.size(image) == size, "its canvas")
    # It lies on the reference, which hides it.
    assert gimp.call("gimp-item-get-visible", upper)
    image, _, upper = desktop.show(world[100:, :360], Layer(world[:300, 240:], (0, -100)))
    desktop.open_dialog("Stack and Blend Layers", words="focus stack")
    desktop.keys("alt+o")
    desktop.wait_for(lambda: not gimp.call("gimp-item-get-visible", upper), "the source to be hidden")


def test_the_stitch_dialog_turns_the_panorama_by_a_drag(desktop):
    gimp, scene = desktop.gimp, room()
    image, *layers = desktop.show(*(Camera().view(scene, (yaw, 0, 0)) for yaw in (-35, 0, 35, 70)))
    dialog = desktop.open_dialog("Stitch Panorama")

    def height_of_picture():
        red, _, blue = desktop.screenshot("stitch.png", dialog)[20:440, 20:640, :3].transpose(2, 0, 1).astype(int)
        return (red > blue + 20).any(1).sum()

    wait_until(lambda: 150 < height_of_picture() < 250, "the level panorama", seconds=30)
    desktop.xdotool("mousemove", "--window", dialog, 560, 230, "mousedown", 3)
    for y in range(240, 370, 20):
        desktop.xdotool("mousemove", "--window", dialog, 560, y, "sleep", 0.05)
    desktop.xdotool("mouseup", 3)
    wait_until(lambda: height_of_picture() > 330, "the rolled panorama", seconds=30)
    desktop.wait_until_still(dialog)
    desktop.keys("alt+o")
    desktop.wait_for(lambda: len(gimp.layers(image)) == 5, "the panorama")
    assert gimp.size(image)[1] > 600 and not any(gimp.call("gimp-item-get-visible", layer) for layer in layers)
    desktop.keys("ctrl+z")
    desktop.wait_for(lambda: gimp.size(image) == (480, 360) and gimp.layers(image) == layers[::-1], "Undo")


def fringes_in(desktop, dialog, name):
    """The share of the preview in which green and magenta differ."""
    red, green, _ = desktop.screenshot(name, dialog)[20:440, 20:640, :3].transpose(2, 0, 1).astype(int)
    return (abs(red - green) > 25).mean()


def test_the_align_dialog_shows_each_layer_up_close(tmp_path):
    world = photograph("hubble_deep_field.jpg")
    frames = [turned(world, *row)[30:800, 30:960] for row in ((0,), (0.6, 1, (8, -6)), (0, 1, (-20, 11)))]
    with new_desktop(tmp_path) as desktop:
        gimp = desktop.gimp
        image, *_ = desktop.show(*frames)
        dialog = desktop.open_dialog("Align Layers by Content")

        def wait_for_fringes(expected, what):
            wait_until(lambda: (fringes_in(desktop, dialog, f"{what}.png") > 0.01) == expected, what, seconds=30)
            desktop.wait_until_still(dialog)
            assert (fringes_in(desktop, dialog, f"{what}.png") > 0.01) == expected

        desktop.keys("alt+b")
        wait_for_fringes(True, "before")
        desktop.keys("alt+b", "alt+1")
        wait_for_fringes(False, "after")
        # A shift alone fits the top layer, and not the turned one.
        desktop.keys("alt+m", "Home")
        wait_for_fringes(True, "shifted")
        desktop.keys("alt+u", "Down")
        wait_for_fringes(False, "top")

        whole = desktop.screenshot("whole.png", dialog)
        desktop.xdotool(
            "mousemove", "--window", dialog, 300, 200, "mousedown", 1, "mousemove_relative", 50, 30, "mouseup", 1
        )
        desktop.wait_until_still(dialog)
        assert (
            np.abs(desktop.screenshot("panned.png", dialog)[130:330, 150:550] - np.int16(whole[100:300, 100:500])).max()
            <= 1
        )

        # The picture cannot be lost.
        desktop.xdotool("mousemove", "--window", dialog, 30, 30, "click", "--repeat", 20, "--delay", 20, 5)
        desktop.keys("alt+1")
        desktop.wait_until_still(dialog)
        assert desktop.screenshot("kept.png", dialog)[20:440, 20:640].std() > 2

        desktop.keys("alt+g", "End", "alt+o")
        desktop.wait_for(lambda: gimp.size(image)[0] > 950, "a mosaic to grow the canvas")
        assert "may show double. Choose the automatic motion" in gimp.messages()


@pytest.mark.native
def test_a_change_of_precision_under_way_is_an_error_that_loses_nothing(tmp_path):
    world = photograph("hubble_deep_field.jpg")
    frames = [turned(world, step)[100:770, 100:900] for step in range(40)]
    with new_desktop(tmp_path) as desktop:
        gimp = desktop.gimp
        image, *layers = desktop.show(*frames)
        desktop.open_dialog("Align Layers by Content")
        (process,) = gimp.plug_in_processes()
        desktop.keys("alt+o")
        wait_until(lambda: not desktop.windows("^Align Layers by Content$"), "the dialog to close")
        # Not before it has read the layers: GIMP would wait for a tile that is under way.
        begun = processor_seconds(process)
        wait_until(lambda: processor_seconds(process) > begun + 1, "the measuring")
        os.kill(process, signal.SIGSTOP)
        gimp.call("gimp-image-convert-precision", image, FLOAT_LINEAR)
        os.kill(process, signal.SIGCONT)
        wait_until(lambda: "was changed while" in gimp.log.read_text(), "the error", seconds=30)
        assert [gimp.offsets(layer) for layer in layers] == [(0, 0)] * len(layers)
        assert not gimp.complaints()


@pytest.mark.native
def test_a_click_on_cancel_leaves_the_image_clean(desktop):
    gimp = desktop.gimp
    image, scene = desktop.show(np.random.default_rng(1).integers(0, 256, (1000, 1000), np.uint8))
    images = gimp.images()
    desktop.open_dialog("Correlation Map")
    desktop.keys("alt+p", "Home", "alt+e", "Home", "alt+v", "alt+t", "Down", "alt+o")
    wait_until(lambda: not desktop.windows("^Correlation Map$"), "the dialog to close")
    (process,) = gimp.plug_in_processes()
    wait_until(lambda: processor_seconds(process) > 12, "the direct sums to be under way")
    desktop.screenshot("progress.png")
    desktop.xdotool("mousemove", "--window", desktop.window, *CANCEL_BUTTON, "click", 1)
    wait_until(lambda: not gimp.plug_in_processes(), "the plug-in to end", seconds=20)
    assert (gimp.images(), gimp.layers(image)) == (images, [scene])
    assert not gimp.call("gimp-image-is-dirty", image)


@pytest.mark.native
@pytest.mark.parametrize("moving", [False, True], ids=["resampling", "moving"])
def test_a_cancelled_alignment_loses_nothing(desktop, moving):
    gimp, world = desktop.gimp, photograph("hubble_deep_field.jpg")
    # As floats, they are too many to wait in memory.
    frames = [np.float32(turned(world, 2 * step)[100:770, 100:900] / 255) for step in range(16)]
    image, *layers = desktop.show(*frames)
    gimp.call("gimp-image-select-rectangle", image, 2, 140, 130, 500, 400)
    gimp.call("gimp-image-clean-all", image)

    def state():
        return [gimp.offsets(layer) for layer in layers], gimp.call("gimp-selection-bounds", image)

    before = state()
    desktop.open_dialog("Align Layers by Content")
    desktop.keys("alt+m", "Home", "Down", "alt+o")
    (process,) = gimp.plug_in_processes()
    # Step by step, so that the moment cannot pass unseen. GIMP may not answer while a tile is under way.
    with ThreadPoolExecutor() as pool:
        moment = pool.submit(
            wait_until, lambda: gimp.offsets(layers[-1]) != (0, 0) if moving else spooled_bytes(process), "the moment"
        )
        while not wait([moment], timeout=0.02).done:
            os.kill(process, signal.SIGCONT)
            time.sleep(0.01)
            os.kill(process, signal.SIGSTOP)
    # As Cancel does.
    os.kill(process, signal.SIGKILL)
    moment.result()
    desktop.wait_for(lambda: True, "the plug-in to end")
    assert gimp.offsets(layers[1]) == (0, 0) and gimp.call("gimp-image-is-dirty", image) == moving
    if moving:
        wait_until(
            lambda: "closing open undo groups" in gimp.log.read_text(), "GIMP to close the undo step", seconds=10
        )
        desktop.keys("ctrl+z")
    desktop.wait_for(lambda: state() == before, "the image as it was")
    gimp.call("gimp-image-crop", image, 40, 30, 0, 0)
    assert all(np.array_equal(gimp.pixels(layer), frame[:30, :40]) for layer, frame in zip(layers, frames))
    # GIMP also warns of the kill, in words that depend on the moment.
    assert not [line for line in gimp.complaints() if "CRITICAL" in line]


@pytest.mark.native
def test_in_german_without_opencl(tmp_path, cat):
    subprocess.run(["localedef", "-i", "de_DE", "-f", "UTF-8", tmp_path / "de_DE.UTF-8"], check=True)
    (tmp_path / "vendors").mkdir()
    german = {"LOCPATH": str(tmp_path), "LC_ALL": "de_DE.UTF-8", "LANGUAGE": "de"}
    with new_desktop(tmp_path, OCL_ICD_VENDORS=str(tmp_path / "vendors"), **german) as desktop:
        _, _, layer = desktop.show(cat[0], np.roll(cat[0], (3, 5), (0, 1)))
        dialog = desktop.open_dialog("Ebenen nach Inhalt ausrichten", "Aktionen|Befehle|[Ss]uchen")
        desktop.keys("alt+e")
        desktop.wait_until_still(dialog)
        desktop.screenshot("german.png", dialog)
        desktop.keys("alt+o")
        desktop.wait_for(lambda: desktop.gimp.offsets(layer) == (-5, -3), "the alignment")
