"""Whole calls in a headless GIMP: the first ever, their memory, and Align beside GIMP's own transform."""

import re
import sys
import threading
import time
from pathlib import Path

import numpy as np

import jobs
import merging
import resampling
from interfaces import used_gimp
from library import Library
from timing import once

sys.path.append(str(Path(__file__).parents[1] / "gimp"))
from driver import VERSION  # noqa: E402
from pictures import turned  # noqa: E402


def eight_bit(job):
    return [(array * 255).astype(np.uint8) for array in (job.scene, job.pattern)]


def caller(gimp, layers, **options):
    image, scene, pattern = gimp.open(*layers)
    gimp.call("gimp-image-undo-disable", image)
    return image, lambda: gimp.map(image, scene, pattern, **{"extent": "valid", "output": "gray"} | options)


def with_peak_memory(gimp, call):
    peaks, done = [0], threading.Event()

    def watch():
        while not done.wait(0.02):
            for process in gimp.plug_in_processes():
                peaks.extend(map(int, re.findall(r"VmHWM:\s*(\d+)", Path(f"/proc/{process}/status").read_text())))

    watcher = threading.Thread(target=watch)
    watcher.start()
    result = call()
    done.set()
    watcher.join()
    return result, max(peaks) * 1024


def report(engine, device):
    folder = engine.folder / "gimp"
    folder.mkdir()
    scene, pattern = eight_bit(jobs.search(256))
    small = [scene[:512, :512], scene[99:163, 99:163]]
    with used_gimp(folder) as gimp:
        print(f"\nWhole calls in GIMP {VERSION}, 8-bit grey")
        _, call = caller(gimp, small, device=device)
        start = time.perf_counter()
        print(f"  first call ever, on {call().device}: {time.perf_counter() - start:.2f} s")

        large = np.tile(scene, (5, 2))
        result, peak = with_peak_memory(gimp, caller(gimp, [large, pattern], device=device)[1])
        assert result.match == (2500, 1500, 1), result
        print(
            f"  240 megapixels: peak memory is the input, the map as floats and {(peak - 5 * large.size) / 1e6:.0f} MB"
        )
        report_align_memory(gimp, scene, device)
        resampling.report_whole_align(gimp, device)
        report_merge_memory(gimp, device)
        resampling.report_round_trips(gimp, Library(engine.build, device))


def report_align_memory(gimp, scene, device):
    for image in gimp.images():
        gimp.call("gimp-image-delete", image)
    deep = scene.astype(np.uint16) * 257
    for count in (20, 60):
        image, *_ = gimp.open(*(turned(deep[:2600, :3850], 0, 1, (1.1 * i, 0.7 * i)) for i in range(count)))
        (took, (rows, _)), peak = with_peak_memory(
            gimp, lambda image=image: once(lambda: gimp.align(image, device=device))
        )
        assert len(rows) == count - 1
        print(f"  aligning {count} layers of 10 megapixels at 16 bits: {took:.1f} s, {peak / 1e6:.0f} MB at the peak")
        gimp.call("gimp-image-delete", image)


def report_merge_memory(gimp, device):
    frames = merging.large_bracket(50, (3000, 2000))
    for method in ("focus", "exposure", "median"):
        peaks = []
        for count in (5, 50):
            image, *_ = gimp.open(*frames[:count])
            (_, skipped), peak = with_peak_memory(
                gimp, lambda image=image, method=method: gimp.merge(image, method=method, device=device)
            )
            assert not skipped
            peaks.append(peak / 1e6)
            gimp.call("gimp-image-delete", image)
        print(
            f"  {method}, of 5 and of 50 colour layers of 3000×2000: {peaks[0]:.0f} and {peaks[1]:.0f} MB at the peak"
        )
