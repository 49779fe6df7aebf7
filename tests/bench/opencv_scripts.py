"""What a skilled user of OpenCV would write for our jobs. As a program: opencv_scripts.py VERB FILE..."""

import sys
from concurrent.futures import ThreadPoolExecutor

import cv2
import numpy as np


def reduced(picture, factor):
    return cv2.resize(picture, None, fx=1 / factor, fy=1 / factor, interpolation=cv2.INTER_AREA)


def peaks(scene, pattern, threshold=0.8):
    """Rows of `x y`."""
    scores = cv2.matchTemplate(scene, pattern, cv2.TM_CCOEFF_NORMED)
    return np.argwhere((scores >= threshold) & (scores == cv2.dilate(scores, None)))[:, ::-1]


def turned_core(pattern, angle):
    """The square that stays within it at any angle, which needs no mask."""
    side, middle = int(min(pattern.shape[:2]) / np.sqrt(2)) // 4 * 4, np.subtract(pattern.shape[1::-1], 1) / 2
    matrix = cv2.getRotationMatrix2D(middle, -angle, 1)
    matrix[:, 2] += (side - 1) / 2 - middle
    return cv2.warpAffine(pattern, matrix, (side, side))


def turned_matches(scene, pattern, most_leads=100):
    """Rows of `x y angle`. The luminance is searched at a quarter of the size, and the best places refined."""
    grey_scene, grey_pattern = (
        cv2.cvtColor(one, cv2.COLOR_BGR2GRAY) if one.ndim == 3 else one for one in (scene, pattern)
    )
    small, angles = reduced(grey_scene, 4), range(-180, 180, 10)

    def scores_at(angle):
        return cv2.matchTemplate(small, reduced(turned_core(grey_pattern, angle), 4), cv2.TM_CCOEFF_NORMED)

    with ThreadPoolExecutor(cv2.getNumberOfCPUs()) as pool:
        maps = list(pool.map(scores_at, angles))
    best, rows = np.maximum.reduce(maps), []
    leads = np.argwhere((best > 0.6) & (best == cv2.dilate(best, np.ones((5, 5)))))
    for y, x in sorted(leads, key=lambda lead: -best[tuple(lead)])[:most_leads]:
        rough, left, top = angles[np.argmax([one[y, x] for one in maps])], max(4 * x - 4, 0), max(4 * y - 4, 0)
        tries = []
        for angle in range(rough - 6, rough + 7, 2):
            core = turned_core(pattern, angle)
            near = scene[top : top + len(core) + 8, left : left + len(core) + 8]
            _, score, _, place = cv2.minMaxLoc(cv2.matchTemplate(near, core, cv2.TM_CCOEFF_NORMED))
            tries.append(
                (score, *(np.add(place, (left, top)) - np.subtract(pattern.shape[1::-1], len(core)) / 2), angle)
            )
        if max(tries)[0] >= 0.8:
            rows.append(max(tries)[1:])
    return np.array(rows)


def shifts(frames):
    """Of grey frames onto the first: roughly at an eighth of the size, and then on a part at full size."""

    def onto(fixed, moving):
        window = cv2.createHanningWindow(fixed.shape[::-1], cv2.CV_32F)
        return np.array(cv2.phaseCorrelate(np.float32(moving), np.float32(fixed), window)[0])

    small, (top, left) = reduced(frames[0], 8), np.array(frames[0].shape) // 2 - 256

    def shift_of(frame):
        dx, dy = np.int32(np.round(8 * onto(small, reduced(frame, 8))))
        return (dx, dy) + onto(frames[0][top:, left:][:512, :512], frame[top - dy :, left - dx :][:512, :512])

    with ThreadPoolExecutor() as pool:
        return np.array(list(pool.map(shift_of, frames[1:])))


def fused(frames):
    """A homography by ECC on small frames with equal histograms, and then Mertens' fusion."""
    greys = [cv2.equalizeHist(cv2.cvtColor(reduced(frame, 4), cv2.COLOR_BGR2GRAY)) for frame in frames]
    aligned, enlarge = frames[:1], np.array([(4, 0, 1.5), (0, 4, 1.5), (0, 0, 1)])
    for frame, grey in zip(frames[1:], greys[1:]):
        matrix = np.eye(3, dtype=np.float32)
        matrix[:2, 2] = cv2.phaseCorrelate(np.float32(greys[0]), np.float32(grey))[0]
        matrix = (
            enlarge @ cv2.findTransformECC(greys[0], grey, matrix, cv2.MOTION_HOMOGRAPHY)[1] @ np.linalg.inv(enlarge)
        )
        aligned.append(
            cv2.warpPerspective(frame, matrix, frame.shape[1::-1], flags=cv2.INTER_CUBIC | cv2.WARP_INVERSE_MAP)
        )
    return cv2.convertScaleAbs(cv2.createMergeMertens(1, 1, 1).process(aligned).clip(0), alpha=255)


def heat_map(scene, pattern):
    scores = cv2.matchTemplate(scene, pattern, cv2.TM_CCOEFF_NORMED)
    return cv2.applyColorMap(cv2.normalize(scores, None, 0, 255, cv2.NORM_MINMAX, cv2.CV_8U), cv2.COLORMAP_INFERNO)


def main(verb, *names):
    """`map` and `fuse` write the last file. `map`, `find` and `turned` take the pattern first."""

    def read(names, mode=cv2.IMREAD_COLOR):
        return pool.map(lambda name: cv2.imread(name, mode), names)

    with ThreadPoolExecutor(cv2.getNumberOfCPUs()) as pool:
        if verb == "map":
            cv2.imwrite(names[-1], heat_map(*read(names[1::-1], cv2.IMREAD_GRAYSCALE)), [cv2.IMWRITE_JPEG_QUALITY, 90])
        elif verb == "fuse":
            cv2.imwrite(names[-1], fused(list(read(names[:-1]))), [cv2.IMWRITE_JPEG_QUALITY, 90])
        elif verb == "shifts":
            print(shifts(list(read(names, cv2.IMREAD_GRAYSCALE))).tolist())
        else:
            pattern, search = cv2.imread(names[0]), {"find": peaks, "turned": turned_matches}[verb]
            for rows in pool.map(lambda name: search(cv2.imread(name), pattern), names[1:]):
                print(rows.tolist())


if __name__ == "__main__":
    main(*sys.argv[1:])
