#!/usr/bin/python3
"""Runs the engine and its peers on the same arrays, checks that they agree, and prints medians and ratios."""

import argparse
import os
import subprocess
import tempfile
import time
from pathlib import Path

import numpy as np

import align_effort
import filters
import flexible
import from_files
import jobs
import merging
import peers
import resampling
import retouching
import whole_call
from timing import median_seconds


class Engine:
    def __init__(self, build, device, folder):
        self.build = build
        self.program, self.folder = Path(build) / "tests/correlate-bench", Path(folder)
        self.common = {"device": device, "cache": Path(build) / "bench-cache"}
        self.settings = self.common

    def load(self, job):
        self.settings = {"runs": 9, **self.common, **job.settings}
        pattern = job.pattern if job.alpha is None else np.dstack([job.pattern, job.alpha])
        for name, array in (("scene", job.scene), ("pattern", pattern)):
            array.tofile(self.folder / name)
            shape = zip(("height", "width", "components"), np.atleast_3d(array).shape)
            self.settings |= {name: self.folder / name, **{f"{name}_{key}": size for key, size in shape}}

    def command(self, **more):
        return [self.program, *(f"{name}={value}" for name, value in (self.settings | more).items())]

    def run(self, **more):
        lines = subprocess.run(self.command(**more), check=True, stdout=subprocess.PIPE, text=True).stdout.splitlines()
        figures = dict(line.split(" ", 1) for line in lines)
        return {name: value if name == "device" else float(value) for name, value in figures.items()}


def peak_of(array):
    return np.unravel_index(array.argmax(), array.shape)[::-1]


def disagreement(job, ours, theirs):
    """For `phase`, the distance between the peaks in pixels; else the largest difference, relative for `raw`."""
    if job.shift:
        found = np.subtract(peak_of(ours.reshape(job.scene.shape)), np.array(job.pattern.shape[::-1]) // 2)
        assert tuple(found) == job.shift, found
        return np.abs(found - (peak_of(theirs) if isinstance(theirs, np.ndarray) else theirs)).max()
    return np.abs(ours.reshape(theirs.shape) - theirs).max() / np.abs(theirs).max()


def compare(engine, names, gpu):
    floors = peers.Cupy().floors(median_seconds) if gpu else None
    if floors:
        print(f"bus {floors[0] / 1e9:.0f} GB/s, device memory {floors[1] / 1e9:.0f} GB/s")
    for name in names:
        job = jobs.JOBS[name]()
        rivals = peers.gpu_peers(job) if gpu else peers.cpu_peers(job)
        if not rivals:
            continue
        engine.load(job)
        resident = {"resident": 1} if gpu and name != "direct" else {}
        figures = engine.run(output=engine.folder / "map", runs=3 if name == "direct" else 11, **resident)
        ours, seconds = np.fromfile(engine.folder / "map", np.float32), figures["seconds"]
        print(f"\n{job.title} on {figures['device']}: {seconds * 1e3:.1f} ms", end="")
        print(
            f" (tiles {figures['tile_width']:.0f}×{figures['tile_height']:.0f}, {figures['recomputed']:.0f} recomputed)"
        )
        differences = []
        for peer, action in rivals.items():
            peer_seconds, theirs = median_seconds(action)
            differences.append(disagreement(job, ours, theirs))
            print(
                f"  {peer}: {peer_seconds * 1e3:.1f} ms, {peer_seconds / seconds:.1f}×, differs by {differences[-1]:.1e}"
            )
        # The peers' own errors reach 1e-2 on small patterns.
        assert min(differences) < (0.5 if job.shift else 2e-2), "no peer agrees"
        if resident:
            peer_seconds, own = median_seconds(peers.Cupy().resident(job))[0], figures["resident_seconds"]
            print(f"  on the device: {own * 1e3:.2f} ms, CuPy {peer_seconds * 1e3:.2f} ms, {peer_seconds / own:.1f}×")
            moved = job.scene.nbytes + job.pattern.nbytes + ours.nbytes
            print(f"  floors: bus {moved / floors[0] * 1e3:.2f} ms, device memory {moved / floors[1] * 1e3:.2f} ms")
        parts = (
            f"{key[5:]} {value * 1e3:.2f}" for key, value in figures.items() if key.startswith("part_") and value > 2e-5
        )
        print("  profile in ms:", ", ".join(parts))


def check_cost_model(engine, names, _gpu):
    """Times the planner's tile size beside others, and the direct method beside the FFT on tiny patterns."""
    for name in (name for name in names if name in ("search", "small", "alpha")):
        job = jobs.JOBS[name]()
        engine.load(job)
        timed = {"resident": 1, "runs": 3}
        sides = [side for side in (64, 128, 256, 512, 1024, 2048) if 2 <= side / job.pattern.shape[0] <= 64]
        sizes = [(width, height) for width in sides for height in (width // 2, width) if height in sides]
        choices = [{}, *({"tile_width": width, "tile_height": height} for width, height in sizes)]
        # In turns, since a machine's speed drifts by more than the sizes differ.
        rounds = [[engine.run(**choice, **timed) for choice in choices] for _ in range(7)]
        own, *others = np.median([[figures["resident_seconds"] for figures in turn] for turn in rounds], axis=0)
        chosen = rounds[0][0]
        print(f"\n{job.title}: chose {chosen['tile_width']:.0f}×{chosen['tile_height']:.0f},", end="")
        print(f" {own * 1e3:.2f} ms, {own / min(others):.2f} of the best of")
        print(" ", ", ".join(f"{w}×{h} {seconds * 1e3:.2f}" for (w, h), seconds in zip(sizes, others)))
    for side, measure in ((2, "normalized"), (4, "normalized"), (2, "raw")):
        engine.load(jobs.search(side))
        auto, direct = (engine.run(method=m, measure=measure, runs=3)["seconds"] for m in ("auto", "direct"))
        print(f"{side}² pattern, {measure}: auto {auto * 1e3:.1f} ms, direct {direct * 1e3:.1f} ms")


def longest_delay_beside(command):
    """How long another process's tiny kernels wait while `command` runs."""
    cp = peers.Cupy().cp
    tiny, delays = cp.zeros(1), []
    tiny += 1
    with subprocess.Popen(command, stdout=subprocess.DEVNULL) as other:
        while other.poll() is None:
            start = time.perf_counter()
            tiny += 1
            cp.cuda.Device().synchronize()
            delays.append(time.perf_counter() - start)
            time.sleep(0.002)
    return max(delays)


def host_share(command):
    """The cores that `command` and its driver's process keep busy, in the median twentieth of a second."""

    def seconds_of(process):
        files = Path(f"/proc/{process}/task").glob("*/schedstat")
        return sum(int(file.read_text().split()[0]) for file in files) / 1e9

    with subprocess.Popen(command, stdout=subprocess.DEVNULL) as job:
        time.sleep(3)
        children = subprocess.run(["pgrep", "-P", str(job.pid)], check=True, stdout=subprocess.PIPE, text=True)
        family = [job.pid, *children.stdout.split()]
        readings = []
        for _ in range(40):
            time.sleep(0.05)
            readings.append((sum(map(seconds_of, family)), time.perf_counter()))
        job.kill()
    busy, elapsed = np.diff(readings, axis=0).T
    return np.median(busy / elapsed)


def check_politeness(engine, _names, gpu):
    engine.common["surveyed"] = 1
    engine.load(jobs.search(256))
    usual = engine.run()["seconds"]
    large = jobs.search(256, 19000, 12632)
    for job in [jobs.two_layers("direct"), large] if gpu else [large]:
        engine.load(job)
        figures, unsliced = engine.run(runs=3, stop=1), engine.run(runs=3, unsliced=1)
        print(
            f"\n{job.title}: {figures['seconds'] * 1e3:.0f} ms, {figures['seconds'] / unsliced['seconds']:.2f} of unsliced"
        )
        for name in ("slice_p99", "slice_longest", "stop_seconds", "progress_gap"):
            print(f"  {name}: {figures[name] * 1e3:.1f} ms")
        print(f"  progress is at most {figures['progress_drift'] * 100:.0f} points from the elapsed share")
        if gpu:
            print(f"  host CPU: {host_share(engine.command(runs=1000)) * 100:.1f} % of a core")
            print(f"  another process waits at most {longest_delay_beside(engine.command(runs=3)) * 1e3:.1f} ms")
    print(f"  ten times the pixels take {figures['seconds'] / usual:.1f} times as long")


def compare_transforms(engine, _names, _gpu):
    program = engine.program.with_name("fft-bench")
    print(flush=True)
    if program.exists():
        subprocess.run([program, engine.common["device"]], check=True)
    else:
        print("Install libvkfft-dev and configure again to compare the FFT with VkFFT.")


PARTS = {
    "peers": compare,
    "model": check_cost_model,
    "politeness": check_politeness,
    "fft": compare_transforms,
    "align": filters.compare_alignment,
    "effort": align_effort.compare_effort,
    "flexible": flexible.compare_flexible,
    "resample": resampling.compare_resampling,
    "find": filters.compare_finding,
    "edges": filters.compare_edges,
    "merge-quality": merging.compare_quality,
    "merge": merging.compare_speed,
    "command": from_files.report,
    "retouch": retouching.report,
}


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("build", help="the meson build folder")
    parser.add_argument("--device", default="built-in", help='as in the plug-in, or "built-in avx2"; gpu needs CuPy')
    parser.add_argument("--jobs", nargs="+", choices=jobs.JOBS, default=list(jobs.JOBS))
    parser.add_argument("--parts", nargs="*", choices=PARTS, default=list(PARTS))
    parser.add_argument("--plugin-dir", help="also time whole calls in GIMP, with the plug-in installed here")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        for part in options.parts:
            PARTS[part](Engine(options.build, options.device, folder), options.jobs, options.device == "gpu")
        if options.plugin_dir:
            os.environ["CORRELATE_PLUGIN_DIR"] = options.plugin_dir
            whole_call.report(Engine(options.build, options.device, folder), options.device)


if __name__ == "__main__":
    main()
