"""Undo and Redo of every filter, on layers of every origin, also after a Cancel while the image is being changed."""

import os
import zlib

import pytest
from PIL import Image

import xcf
from desktop import new_desktop
from driver import V3, GimpError, wait_until
from pictures import photograph, turned

WHITE_MASK = 0
CALLS = {
    "align": ("align", {"motion": "rigid", "canvas": "all"}),
    "align and crop": ("align", {"motion": "flexible", "canvas": "common"}),
    "map": ("map", {}),
    "find a selection": ("find", {"threshold": 0, "min_overlap": 0.1}),
    "find a path": ("find", {"output": "path"}),
    "find and number": ("find", {"output": "numbers"}),
    "replace": ("replace", {}),
    "graft": ("graft", {}),
    "merge": ("merge", {"method": "mean"}),
    "merge pieces": ("merge", {"method": "seams", "output": "masks"}),
    "stitch": ("stitch", {"projection": "equirectangular", "field_of_view": 50}),
}


@pytest.fixture(scope="module")
def desktop(tmp_path_factory):
    folder = tmp_path_factory.mktemp("undo")
    variables = {"LD_PRELOAD": os.environ["CORRELATE_CANCEL_SHIM"], "CORRELATE_TEST_CANCEL": str(folder / "cancel")}
    with new_desktop(folder, **variables) as desktop:
        yield desktop


@pytest.fixture(scope="module")
def image(desktop):
    """GIMP sets a layer up differently by where it comes from. Each test leaves the image as it found it."""
    gimp, world = desktop.gimp, photograph("chelsea.png")
    frames = [turned(world, 1.5 * step, 1, (4 * step, -3 * step))[60:230, 110:340] for step in range(9)]
    image, base, from_xcf = desktop.show(frames[0], xcf.Layer(frames[1], mask=frames[1][..., 0] | 128))

    def file_of(number, mode="RGB"):
        Image.fromarray(frames[number]).convert(mode).save(path := gimp.folder / f"frame {number}.png")
        return path

    def insert(layer, parent=0):
        gimp.call("gimp-image-insert-layer", image, layer, parent, 0)
        return layer

    def loaded(*frame):
        return gimp.call("gimp-file-load-layer", 1, image, file_of(*frame))

    insert(loaded(2))
    with_alpha = insert(loaded(3, "RGBA"))
    gimp.call("gimp-layer-add-mask", with_alpha, gimp.call("gimp-layer-create-mask", with_alpha, WHITE_MASK))
    gimp.call("gimp-layer-set-lock-alpha", with_alpha, True)
    insert(gimp.call("gimp-layer-copy", from_xcf, *([] if V3 else [False])))
    insert(gimp.call("gimp-layer-new-from-drawable", gimp.load(file_of(4))[1], image))
    opened = gimp.load(file_of(5))[1]
    gimp.call("gimp-edit-copy", (opened,) if V3 else opened)
    pasted = gimp.call("gimp-edit-paste", base, False)
    gimp.call("gimp-floating-sel-to-layer", pasted[0] if V3 else pasted)
    group = insert(gimp.call(*(("gimp-group-layer-new", image, "group") if V3 else ("gimp-layer-group-new", image))))
    insert(loaded(6), group)

    gimp.choose(image, base)
    count = len(gimp.layers(image))
    desktop.keys("ctrl+alt+o")
    desktop.focus("Open Image as Layers")
    desktop.keys("ctrl+l")
    desktop.xdotool("type", file_of(7))
    desktop.keys("Return")
    desktop.wait_for(lambda: len(gimp.layers(image)) > count, "Open as Layers")

    gimp.call("gimp-image-select-ellipse", image, 2, 30, 20, 200, 150)
    gimp.call("gimp-selection-save", image)
    gimp.choose(image, base)
    return image


def state_of(gimp, image):
    def digest(pixels):
        return None if pixels is None else (pixels.shape, zlib.crc32(pixels.tobytes()))

    drawables = xcf.read_drawables(gimp.saved(image))
    return (
        gimp.size(image),
        gimp.call("gimp-image-get-paths" if V3 else "gimp-image-get-vectors", image),
        [gimp.call("gimp-layer-get-lock-alpha", layer) for layer in gimp.layers(image)],
        *((one.name, one.offsets, digest(one.pixels), digest(one.mask)) for one in drawables),
    )


def undo_redo_and_undo(desktop, image, before):
    gimp = desktop.gimp
    after = state_of(gimp, image)
    assert after != before
    gimp.call("gimp-displays-flush")
    desktop.xdotool("windowactivate", "--sync", desktop.window)
    for keys, last, expected in (("ctrl+z", after, before), ("ctrl+y", before, after), ("ctrl+z", after, before)):
        desktop.keys(keys)
        wait_until(lambda last=last: state_of(gimp, image) != last, keys, seconds=20)
        assert state_of(gimp, image) == expected, keys


@pytest.mark.native
@pytest.mark.parametrize("call", CALLS)
def test_undo_and_redo(desktop, image, call):
    gimp, (name, options) = desktop.gimp, CALLS[call]
    before, layers = state_of(gimp, image), gimp.layers(image)
    gimp.complaints()
    if name == "align":
        assert len(gimp.align(image, **options)[0]) == len(layers) - 1
    else:
        gimp.filter(name, image, layers[-1], options)
    undo_redo_and_undo(desktop, image, before)
    assert not gimp.complaints()


@pytest.mark.native
@pytest.mark.parametrize(
    ("call", "moment"),
    [
        ("align", "gimp_layer_add_alpha 2"),
        ("align", "gimp_layer_set_offsets 3"),
        ("align", "gimp_drawable_update 5"),
        ("align", "gimp_image_resize 0"),
        ("align and crop", "gimp_image_undo_group_end 0"),
        ("map", "gimp_image_undo_group_end 0"),
        ("find a selection", "gimp_image_remove_channel 0"),
        ("find a path", "gimp_image_undo_group_end 0"),
        ("merge", "gimp_image_undo_group_end 0"),
        ("merge pieces", "gimp_image_insert_layer 2"),
        ("replace", "gimp_image_undo_group_end 0"),
        ("graft", "gimp_image_undo_group_end 1"),
    ],
)
def test_one_undo_restores_all_after_a_cancel(desktop, image, call, moment):
    gimp, (name, options) = desktop.gimp, CALLS[call]
    before = state_of(gimp, image)
    (gimp.folder / "cancel").write_text(moment)
    try:
        with pytest.raises(GimpError):
            gimp.filter(name, image, gimp.layers(image)[-1], options)
    finally:
        (gimp.folder / "cancel").unlink()
    undo_redo_and_undo(desktop, image, before)
    assert not [line for line in gimp.complaints() if "CRITICAL" in line]
