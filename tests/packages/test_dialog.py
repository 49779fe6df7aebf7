"""One dialog, by the mouse alone: GTK gets no keyboard layout from Wine."""

from desktop import new_desktop
from driver import wait_until
from pictures import photograph
from test_windows import outlines_in
from xcf import Layer

INTERACTIVE = 0


def test_the_map_dialog_shows_a_preview_and_makes_the_map(tmp_path):
    cat = photograph("chelsea.png")[40:190, 80:280].copy()
    with new_desktop(tmp_path) as desktop:
        gimp = desktop.gimp
        image, scene, _ = gimp.open(Layer(cat, name="cat"), Layer(cat[70:100, 90:130].copy(), name="eye"))
        gimp.post(gimp.filter_call("map", image, scene, {"run_mode": INTERACTIVE}))
        dialog = desktop.focus("^Correlation Map$")
        wait_until(lambda: outlines_in(desktop, dialog, "map.png") == 1, "the preview", seconds=40)
        height, width = desktop.screenshot("map.png", dialog).shape[:2]
        # On Windows, OK comes before Reset and Cancel.
        desktop.xdotool("mousemove", "--window", dialog, width - 275, height - 71, "click", 1)
        wait_until(lambda: not desktop.windows("^Correlation Map$"), "the dialog to close", seconds=20)
        gimp.answer()
        assert gimp.call("gimp-item-get-name", gimp.layers(image)[1]) == "Correlation of eye in cat"
