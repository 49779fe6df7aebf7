"""Align and Find beside OpenCV."""

import cv2
import numpy as np

import jobs
import merging
import opencv_scripts
from library import Library
from timing import median_seconds


def compare_alignment(engine, _names, _gpu):
    library, random = Library(engine.build, engine.common["device"]), np.random.default_rng(1)
    world = jobs.landscape(6300, 4300, 4)
    moves = np.vstack([(0, 0), random.uniform(-100, 100, (9, 2))])

    def frames_at(angles):
        matrices = [cv2.getRotationMatrix2D((2999.5, 1999.5), -angle, 1) for angle in angles]
        flags = cv2.INTER_LANCZOS4 | cv2.WARP_INVERSE_MAP
        return [
            cv2.warpAffine(world, matrix + np.c_[np.zeros((2, 2)), move + 150], (6000, 4000), flags=flags)
            for matrix, move in zip(matrices, moves)
        ]

    frames = frames_at(np.zeros(10))
    library.align([frame[:500, :500] for frame in frames[:2]])
    peer, found = median_seconds(lambda: opencv_scripts.shifts(frames))
    print(
        f"\nAligning ten layers of 6000×4000: OpenCV, for shifts alone, {peer:.2f} s, off by {np.abs(found - moves[1:]).max():.2f} px"
    )
    for motion in ("shift", "similarity", "auto"):
        if motion == "similarity":
            frames = frames_at([0, *random.uniform(-3, 3, 9)])
        seconds, rows = median_seconds(lambda motion=motion, frames=frames: library.align(frames, motion), runs=3)
        middle = np.array((2999.5, 1999.5, 1))
        error = np.abs([(row.matrix @ middle - middle)[:2] for row in rows] - moves[1:]).max()
        assert error < 0.05, rows
        print(f"  {motion}: {seconds:.2f} s, off by {error:.3f} px")


def compare_edges(engine, _names, _gpu):
    library = Library(engine.build, engine.common["device"])
    scene = library.as_layer(merging.large_bracket(1)[0])
    pattern = np.full((64, 160, 4), (255, 255, 255, 0), np.uint8)
    cv2.putText(pattern, "DRAFT", (4, 48), cv2.FONT_HERSHEY_SIMPLEX, 1.6, (255, 255, 255, 255), 5)
    pattern[..., :3] = 255
    scene[900:964, 2000:2160] = cv2.addWeighted(scene[900:964, 2000:2160], 0.7, pattern[..., 3:].repeat(3, 2), 0.3, 0)
    print("\nFinding a mark of 160×64 in 6000×4000, in colour: `edges`, and `normalized` with a crop")
    for angle in (0, 30):
        ours, rows = median_seconds(
            lambda angle=angle: library.find(scene, pattern, "edges", threshold=0.5, max_angle=angle)
        )
        assert np.abs(rows[:, :2] - (2000, 900)).max() < 0.5, rows
        plain, _ = median_seconds(lambda angle=angle: library.find(scene, scene[900:964, 2000:2160], max_angle=angle))
        print(f"  up to {angle}°: {ours * 1e3:.0f} and {plain * 1e3:.0f} ms, {ours / plain:.2f}×")


def compare_finding(engine, _names, gpu):
    library, job = Library(engine.build, engine.common["device"]), jobs.search(64)
    job.scene = library.as_layer(job.scene)
    job.scene[300:364, 700:764] = job.pattern
    seconds, rows = median_seconds(lambda: library.find(job.scene, job.pattern), runs=9)
    peer, peaks = median_seconds(lambda: opencv_scripts.peaks(job.scene, job.pattern))
    assert rows[:, :2].tolist() == peaks.tolist(), (rows, peaks)
    print(f"\nFinding {job.title}: {seconds * 1e3:.0f} ms; OpenCV {peer * 1e3:.0f} ms, {peer / seconds:.1f}×")

    job.scene[3000:3064, 5000:5064] = np.rot90(job.pattern)
    seconds, rows = median_seconds(lambda: library.find(job.scene, job.pattern, max_angle=180))
    assert sorted(rows[:, 2]) == [-90, 0, 0], rows
    print(f"  at any angle: {seconds * 1e3:.0f} ms")
    if not gpu:
        peer, _ = median_seconds(lambda: opencv_scripts.turned_matches(job.scene, job.pattern))
        print(f"  OpenCV from coarse to fine: {peer:.2f} s, {peer / seconds:.1f}×")
