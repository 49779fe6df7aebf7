"""Replace Matches, Take from Another Layer and Make Seamless Tile, in GIMP and by the command."""

from pathlib import Path

import cv2
import numpy as np
import pytest
from PIL import Image

import xcf
from desktop import new_desktop
from driver import V3, refused
from pictures import photograph, read, stored, turned, values

CORNERS = [(30, 25), (150, 60), (60, 140), (215, 170)]
SIDE = 32


def wallpaper(height=220, width=260):
    """It repeats after 23 pixels across and 17 down."""
    cell = cv2.resize(photograph("astronaut.png"), (23, 17), interpolation=cv2.INTER_AREA)
    return np.tile(cell, (height // 17 + 1, width // 23 + 1, 1))[:height, :width].copy()


def stamp(name="chelsea.png"):
    return cv2.resize(photograph(name), (SIDE, SIDE), interpolation=cv2.INTER_AREA)


def stamped(ground, thing, gains=(1, 1, 1, 1)):
    result = ground.copy()
    for (x, y), gain in zip(CORNERS, gains):
        result[y : y + SIDE, x : x + SIDE] = np.round(thing * gain)
    return result


def select(gimp, image, *rectangle):
    gimp.call("gimp-image-select-rectangle", image, 2, *rectangle)


def apart(one, other):
    return np.abs(np.float64(one) - other)


def two_shots():
    """The first with a blot, the same without, and a second shot that is turned and in other colours."""
    clean = photograph("coffee.png")
    blotted = cv2.circle(clean.copy(), (420, 110), 22, (0, 90, 255), -1)
    return blotted, clean, np.uint8(turned(clean, 2, 1.03, (9, -6)) * (0.8, 0.9, 0.95))


def save(**pictures):
    for name, pixels in pictures.items():
        Image.fromarray(pixels).save(f"{name}.png")


def test_erasing_continues_a_pattern_and_changes_no_source(gimp):
    picture = stamped(wallpaper(), stamp())
    image, scene, _ = gimp.open(xcf.Layer(picture, name="wall", offsets=(0, 0)), np.zeros((5, 5, 4), np.uint8))
    select(gimp, image, *CORNERS[1], SIDE, SIDE)
    layer, rows = gimp.replace(image, scene)
    assert sorted(map(tuple, rows[:, :2])) == sorted(CORNERS) and gimp.layers(image)[1:] == [layer, scene]
    assert apart(gimp.seen(image), wallpaper()).max() <= 1 and np.array_equal(gimp.pixels(scene), picture)
    assert np.count_nonzero(gimp.pixels(layer)[..., 3]) < 2.5 * len(CORNERS) * SIDE**2


@pytest.mark.parametrize("sample_type", [np.uint16, np.float32])
def test_erasing_in_a_deep_grey_layer_that_is_moved(gimp, sample_type):
    picture, ground = (stored(values(one[..., 1]), sample_type) for one in (stamped(wallpaper(), stamp()), wallpaper()))
    image, scene = gimp.open(picture)
    gimp.call("gimp-layer-set-offsets", scene, 12, -7)
    select(gimp, image, CORNERS[1][0] + 12, CORNERS[1][1] - 7, SIDE, SIDE)
    layer, rows = gimp.replace(image, scene)
    (x, y), pixels = gimp.offsets(layer), values(gimp.pixels(layer))
    shown, below = pixels[..., 1] > 0, values(ground)[y + 7 :, x - 12 :][: len(pixels), : pixels.shape[1]]
    assert len(rows) == 4 and shown.sum() > 4 * SIDE**2 and apart(pixels[..., 0], below)[shown].max() < 1e-3


def test_a_replacement_gets_each_copys_light(gimp):
    gains, new = (1, 0.6, np.array((1, 0.8, 0.7)), 0.85), stamp("coffee.png")
    for lighting, expected in (("match", gains), ("keep", (1, 1, 1, 1))):
        image, scene = gimp.open(stamped(wallpaper(), stamp(), gains))
        gimp.replace(image, scene, pattern=gimp.open(stamp())[1], replacement=gimp.open(new)[1], lighting=lighting)
        assert apart(gimp.seen(image), stamped(wallpaper(), new, expected)).max() <= 4


def test_a_smaller_replacement_is_turned_and_scaled_and_the_rest_erased(gimp):
    picture, old, new = (
        np.full((240, 240, 3), 120, np.uint8),
        np.zeros((240, 240, 4), np.uint8),
        np.zeros((240, 240, 4), np.uint8),
    )
    thing = cv2.resize(photograph("astronaut.png"), (60, 60), interpolation=cv2.INTER_AREA)
    old[90:150, 90:150], new[110:130, 100:140] = np.dstack([thing, np.full((60, 60), 255)]), (250, 200, 0, 255)

    def laid(layer):
        alpha = turned(layer[..., 3], 30, 1.25, (10, -15))[..., None] / 255
        return np.uint8(
            np.round(picture * (1 - alpha) + np.minimum(turned(layer[..., :3], 30, 1.25, (10, -15)), 255 * alpha))
        )

    image, scene = gimp.open(laid(old))
    others = {"pattern": gimp.open(thing)[1], "replacement": gimp.open(new[110:130, 100:140])[1]}
    assert len(gimp.replace(image, scene, max_angle=45, max_scale=1.4, lighting="keep", **others)[1]) == 1
    assert np.mean(apart(gimp.seen(image), laid(new)).max(2) > 30) < 0.002


def test_no_match_is_ever_copied(gimp):
    picture = np.random.default_rng(0).integers(90, 110, (200, 200, 3), np.uint8)
    for x, y in np.ndindex(5, 5):
        cv2.circle(picture, (20 + 40 * x, 20 + 40 * y), 13, (250, 20, 20), -1)
    image, scene = gimp.open(picture)
    gimp.call("gimp-image-select-ellipse", image, 2, 5, 5, 31, 31)
    assert len(gimp.replace(image, scene)[1]) == 25
    assert (
        apart(gimp.seen(image), 100).max() < 25
        and 0.75 < gimp.seen(image)[10:30, 90:110].std() / picture[:5].std() < 1.3
    )


def test_replace_with_no_match_and_its_refusals(gimp):
    image, scene = gimp.open(wallpaper())
    assert gimp.replace(image, scene, pattern=gimp.open(stamp())[1])[0] == -1 and "No match" in gimp.messages()
    with refused(gimp, image, "Select one copy", bad_call=True):
        gimp.replace(image, scene)
    sprite = np.zeros((90, 90, 4), np.uint8)
    sprite[20:52, 20:52] = np.dstack([stamp(), np.full((SIDE, SIDE), 255)])
    image, scene = gimp.open(sprite)
    select(gimp, image, 15, 15, 45, 45)
    with refused(gimp, image, "nothing opaque around it"):
        gimp.replace(image, scene)
    gimp.call("gimp-image-convert-indexed", image, 0, 0, 64, False, False, "")
    with refused(gimp, image, "indexed"):
        gimp.replace(image, scene)


def test_a_graft_is_aligned_and_matched_and_holds_the_selection(gimp):
    blotted, clean, other = two_shots()
    image, source, target = gimp.open(other, blotted)
    select(gimp, image, 395, 85, 50, 50)
    layer = gimp.graft(image, target)
    assert gimp.layers(image) == [layer, target, source]
    copy = xcf.read_drawables(gimp.saved(image))[0]
    x, y = copy.offsets
    assert (copy.mask[85 - y : 135 - y, 395 - x : 445 - x] == 255).all() and np.count_nonzero(copy.mask) < 130**2
    # The rest of the copy is there to be painted in.
    assert apart(copy.pixels[200 - y : 300 - y, 100 - x : 300 - x, :3], clean[200:300, 100:300]).mean() < 3
    assert apart(gimp.seen(image), clean)[70:150, 380:460].mean() < 3
    # The first graft is no source for the second.
    gimp.graft(image, target, colors="keep")
    gimp.call("gimp-image-remove-layer", image, layer)
    assert gimp.seen(image)[90:130, 400:440, 0].mean() < 0.85 * clean[90:130, 400:440, 0].mean()


def test_a_thing_that_has_moved_is_brought_back_whole(gimp):
    ground, face = photograph("coffee.png") // 4, photograph("astronaut.png")[60:180, 170:280]
    first, second = ground.copy(), ground.copy()
    first[100:220, 200:310], second[110:230, 240:350] = face, face
    expected = first.copy()
    first[135:150, 215:295] = (200, 160, 140)
    image, _, target = gimp.open(second, first)
    select(gimp, image, 210, 115, 90, 80)
    gimp.graft(image, target)
    assert apart(gimp.seen(image), expected)[100:220, 200:310].mean() < 1


def test_only_the_edit_comes_over(gimp):
    edit, original, _ = two_shots()
    small = cv2.resize(np.uint8(255 * (edit / 255) ** (0.9, 1, 1.1)), (420, 280), interpolation=cv2.INTER_AREA)
    image, target = gimp.open(original)
    gimp.graft(image, target, source=gimp.open(cv2.imdecode(cv2.imencode(".jpg", small)[1], 1))[1], area="changes")
    changed, blot = (gimp.seen(image) != original).any(2), (edit != original).any(2)
    assert changed[blot].all() and changed[~blot].mean() < 0.002


def test_the_mask_shows_what_differs_between_two_pages(gimp):
    pages = [np.full((400, 520), 255, np.uint8) for _ in "ab"]
    for page, amount in zip(pages, "38"):
        for line in range(12):
            words = f"Item {line * 37} of the list costs 1{amount if line == 7 else 5}0 in all"
            cv2.putText(page, words, (20, 30 + 30 * line), cv2.FONT_HERSHEY_SIMPLEX, 0.6, 0, 1, cv2.LINE_AA)
    image, target, source = gimp.open(pages[0], np.roll(pages[1], (5, -8), (0, 1)))
    gimp.graft(image, target, area="changes")
    gimp.call("gimp-item-set-visible", source, False)
    assert apart(gimp.seen(image), pages[1]).max() < 40
    assert np.count_nonzero(xcf.read_drawables(gimp.saved(image))[1].mask) < 400
    image, target, _ = gimp.open(pages[0], pages[0])
    gimp.graft(image, target, area="changes")
    assert "nothing different" in gimp.messages()


def test_graft_refusals(gimp):
    image, target = gimp.open(photograph("coffee.png"))
    with refused(gimp, image, "no other layer", bad_call=True):
        gimp.graft(image, target, area="changes")
    image, target, _ = gimp.open(photograph("coffee.png"), photograph("chelsea.png"))
    with refused(gimp, image, "Nothing is selected", bad_call=True):
        gimp.graft(image, target)
    select(gimp, image, 500, 320, 40, 40)
    with refused(gimp, image, "cannot be aligned"):
        gimp.graft(image, target)
    with refused(gimp, image, "does not lie on"):
        gimp.graft(image, target, motion="none")


def is_part_of(tile, picture, levels):
    differences = cv2.matchTemplate(np.float32(picture), np.float32(tile), cv2.TM_SQDIFF)
    return differences.min() / tile.size < levels**2


def test_an_exact_pattern_gives_its_own_pixels(gimp):
    image, texture = gimp.open(wallpaper())
    for size, shape in ((0, (17, 23)), (60, (68, 69))):
        layer, lattice = gimp.tile(image, texture, size=size)
        assert np.allclose(lattice, [[23, 0], [0, 17]], atol=0.05) and gimp.layers(image) == [texture]
        assert gimp.size(gimp.call("gimp-item-get-image", layer)) == shape[::-1]
        assert is_part_of(np.tile(gimp.pixels(layer), (2, 2, 1)), wallpaper(), 1)
    assert min(gimp.pixels(gimp.tile(image, texture, size=500)[0]).shape[:2]) in range(500, 620)


def test_a_turned_and_unevenly_lit_pattern_is_made_straight_and_even(gimp):
    picture = turned(wallpaper(500, 500), 11)[100:400, 100:400] * np.linspace(0.55, 1, 300)[:, None]
    image, texture = gimp.open(np.uint8(picture))
    gimp.call("gimp-image-select-ellipse", image, 2, 0, 0, 300, 300)
    layer, lattice = gimp.tile(image, texture, size=110)
    assert np.allclose(lattice @ (1, 1j), np.array((23, 17j)) * np.exp(1j * np.radians(-11)), atol=0.05)
    tile = gimp.pixels(layer)
    assert cv2.matchTemplate(wallpaper(), tile, cv2.TM_CCOEFF_NORMED).max() > 0.85
    assert np.ptp(tile.reshape(len(tile), -1, 23, 3).mean((0, 2, 3))) < 2
    kept = gimp.pixels(gimp.tile(image, texture, size=110, lighting="keep")[0])
    assert kept.shape == tile.shape and apart(kept, tile).mean() > 0.5


def test_a_texture_without_a_repeat_and_one_with_holes(gimp):
    image, texture = gimp.open(photograph("gravel.png"))
    layer, lattice = gimp.tile(image, texture)
    tile = np.float32(gimp.pixels(layer))
    assert len(lattice) == 0 and min(tile.shape) > 350
    for axis in (0, 1):
        ours = np.abs(tile - np.roll(tile, 1, axis)).mean(1 - axis)
        own = np.abs(np.diff(np.float32(photograph("gravel.png")), axis=axis)).mean(1 - axis)
        assert ours[0] < ours.max() < 1.1 * own.max()
    dots = np.zeros((200, 200, 4), np.uint8)
    for x, y in np.ndindex(10, 8):
        cv2.circle(dots, (10 + 20 * x, 12 + 25 * y), 6, (200, 30, 90, 255), -1)
    tile = gimp.pixels(gimp.tile(*gimp.open(dots))[0])
    assert tile.shape == (25, 20, 4) and is_part_of(np.tile(tile, (2, 2, 1)), dots, 2)
    select(gimp, image, 5, 5, 4, 40)
    with refused(gimp, image, "too small"):
        gimp.tile(image, texture)


def test_numbers_and_peaks(gimp):
    image, scene = gimp.open(stamped(wallpaper() // 4, stamp()))
    select(gimp, image, *CORNERS[0], SIDE, SIDE)
    assert len(gimp.find(image, scene, output="numbers")) == 4
    top = gimp.layers(image)[0]
    (left, above), alpha = gimp.offsets(top), gimp.pixels(top)[..., 3]
    assert gimp.call("gimp-item-get-name", top) == "4 matches"
    numbers = [alpha[y - above + 6 :, x - left + 6 :][:20, :20] for x, y in CORNERS]
    assert len({one.tobytes() for one in numbers}) == 4 and all(one.max() == 255 for one in numbers)
    peaks, heat = (gimp.pixels(gimp.map(image, scene, output=output).layer) for output in ("peaks", "heat"))
    assert np.array_equal(peaks[..., :3], heat[..., :3]) and np.median(peaks[..., 3]) < 10
    assert all(peaks[y + SIDE // 2, x + SIDE // 2, 3] == 255 for x, y in CORNERS)


def test_the_command_gives_what_gimp_does(gimp, run):
    blotted, _, other = two_shots()
    grass = photograph("grass.png")
    save(stamped=stamped(photograph("coffee.png"), stamp()), stamp=stamp(), blotted=blotted, other=other, grass=grass)
    (line,) = run("replace", "--pattern", "stamp.png", "--output-dir", "out", "stamped.png")
    image, scene = gimp.open(read("stamped.png"))
    gimp.replace(image, scene, pattern=gimp.open(stamp())[1])
    assert len(line["matches"]) == 4 and line["output"].endswith("stamped.png.retouched.png")
    assert np.array_equal(read(line["output"]), gimp.seen(image))

    run("graft", "--source", "other.png", "--selection", "395,85,50,50", "--save", "graft.xcf", "blotted.png")
    image, _, target = gimp.open(other, blotted)
    select(gimp, image, 395, 85, 50, 50)
    gimp.graft(image, target)
    ours, theirs = (xcf.read_drawables(Path(path))[0] for path in ("graft.xcf", gimp.saved(image)))
    opaque = theirs.pixels[..., 3] == 255
    assert ours.offsets == theirs.offsets and np.array_equal(ours.pixels[opaque], theirs.pixels[opaque])
    assert apart(ours.mask, theirs.mask).max() <= 1

    (line,) = run("tile", "--size", "100", "--save", "tile.png", "grass.png")
    assert line["lattice"] == [] and np.array_equal(
        read("tile.png"), gimp.pixels(gimp.tile(*gimp.open(grass), size=100)[0])
    )


def test_the_commands_selections_and_wrong_usage(run):
    blotted, clean, other = two_shots()
    save(blotted=blotted, other=other, mask=cv2.circle(np.zeros((400, 600), np.uint8), (420, 110), 25, 255, -1))
    graft = ("graft", "--source", "other.png", "--save", "mended.png")
    (line,) = run(*graft, "--selection", "mask.png", "blotted.png")
    x, y, width, height = map(int, line["taken"])
    mended = read("mended.png").copy()
    assert apart(mended, clean)[85:135, 395:445].mean() < 4
    mended[y : y + height, x : x + width] = blotted[y : y + height, x : x + width]
    assert np.array_equal(mended, blotted)
    assert "--area changes" in run(*graft, "blotted.png", status=2)
    assert "X,Y,WIDTH,HEIGHT" in run(*graft, "--selection", "50x50", "blotted.png", status=2)
    assert "one picture" in run("tile", "--save", "tile.png", "scene.png", "eye.png", status=2)
    assert "one of the inputs" in run(*graft[:3], "--area", "changes", "--save", "other.png", "blotted.png", status=2)
    assert (
        "picture's size"
        in run("tile", "--selection", "mask.png", "--output-dir", "out", "scene.png", status=1)[0]["error"]
    )
    assert "misses" in run("tile", "--selection", "900,0,9,9", "--output-dir", "out", "scene.png", status=1)[0]["error"]


def test_the_three_dialogs(tmp_path):
    blotted, clean, other = two_shots()
    with new_desktop(tmp_path) as desktop:
        gimp = desktop.gimp

        def confirm(title, condition, words=None):
            dialog = desktop.open_dialog(title, words=words)
            desktop.wait_until_still(dialog)
            desktop.screenshot(f"{title}.png", dialog)
            desktop.keys("alt+o")
            desktop.wait_for(condition, title)

        # The source lies above, and would hide the result.
        image, target, source = desktop.show(blotted, other)
        select(gimp, image, 395, 85, 50, 50)
        confirm("Take from Another Layer", lambda: len(gimp.layers(image)) == 3)
        assert apart(gimp.seen(image), clean).mean() < 0.5 and gimp.chosen(image) == [target]
        desktop.keys("ctrl+z")
        desktop.wait_for(lambda: gimp.layers(image) == [source, target], "Undo")
        assert gimp.call("gimp-item-get-visible", source)

        image, _ = desktop.show(stamped(wallpaper(), stamp()))
        select(gimp, image, *CORNERS[1], SIDE, SIDE)
        confirm("Replace Matches", lambda: len(gimp.layers(image)) == 2)
        assert apart(gimp.seen(image), wallpaper()).max() <= 1

        desktop.show(wallpaper())
        before = set(gimp.images())
        confirm("Make Seamless Tile", lambda: set(gimp.images()) > before, "evenly lit tile")
        assert [gimp.size(one) for one in set(gimp.images()) - before] == [(23, 17)]
        assert not gimp.complaints()


@pytest.mark.skipif(not V3, reason="GIMP 2.10 has one active layer")
def test_of_two_selected_layers_the_upper_is_the_source(gimp):
    blotted, clean, _ = two_shots()
    image, target, _, source = gimp.open(clean, np.zeros_like(clean), blotted)
    layer = gimp.graft(image, (source, target), area="changes")
    assert gimp.layers(image)[2:] == [layer, target]
