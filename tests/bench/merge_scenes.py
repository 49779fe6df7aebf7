"""Stacks whose right merge is known, and the measures that merges are judged by."""

import cv2
import numpy as np
from skimage import data

from photographs import GAMMA


def picture(name, width=640, height=480):
    return cv2.resize(getattr(data, name)(), (width, height), interpolation=cv2.INTER_AREA).astype(np.float32) / 255


def in_eight_bits(values, random=None, noise=0):
    grain = noise * random.standard_normal(values.shape, np.float32) if noise else 0
    return np.uint8(np.round(255 * np.clip(values + grain, 0, 1)))


def defocused(light, radius):
    """Through a round aperture."""
    reach = int(radius + 1)
    y, x = np.mgrid[-reach : reach + 1, -reach : reach + 1]
    disc = np.float32(np.clip(radius + 1 - np.hypot(x, y), 0, 1))
    return cv2.filter2D(light, -1, disc / disc.sum(), borderType=cv2.BORDER_REFLECT)


def slanted_plane(sharp, frames, widest):
    radii = np.linspace(0, widest, 25)
    blurs = [defocused(sharp**GAMMA, radius) for radius in radii]
    depth = np.linspace(0, 1, sharp.shape[1], dtype=np.float32)[None, :, None]
    stack = []
    for focus in (np.arange(frames) + 0.5) / frames:
        # Each frame has its share of the depth in focus.
        steps = np.maximum(np.abs(depth - focus) - 0.4 / frames, 0) * (len(radii) - 1)
        stack.append(sum(np.maximum(1 - np.abs(steps - i), 0) * blur for i, blur in enumerate(blurs)))
    return sharp, [light.clip(0) ** (1 / GAMMA) for light in stack]


def near_object(far, near, frames, widest):
    y, x = np.indices(far.shape[:2]) / far.shape[0]
    shape = np.float32((np.hypot(x - 0.45, y - 0.5) < 0.27) | (np.abs(x + 0.2 * y - 1.1) < 0.02))[..., None].repeat(
        3, 2
    )

    def seen(near_radius, far_radius):
        behind = (1 - defocused(shape, near_radius)) * defocused(far**GAMMA, far_radius)
        return (defocused(shape * near**GAMMA, near_radius) + behind).clip(0) ** (1 / GAMMA)

    return seen(0, 0), [seen(widest * focus, widest * (1 - focus)) for focus in np.linspace(0, 1, frames)]


def focus_stacks():
    """By name: the sharp picture, and its frames."""
    random = np.random.default_rng(1)
    cat, cup, rocket, pilot = map(picture, ("chelsea", "coffee", "rocket", "astronaut"))
    kinds = {
        "slanted plane": (slanted_plane(pilot, 6, 10), 0.002),
        "slanted plane, noise": (slanted_plane(cup, 8, 10), 0.02),
        "deep slanted plane": (slanted_plane(cat, 20, 24), 0.005),
        "near object": (near_object(cup, cat, 3, 7), 0.002),
        "near object, plain ground": (near_object(rocket, pilot, 4, 12), 0.004),
        "near object, noise": (near_object(pilot, cup, 5, 6), 0.02),
    }
    return {
        name: (in_eight_bits(sharp), [in_eight_bits(frame, random, noise) for frame in frames])
        for name, ((sharp, frames), noise) in kinds.items()
    }


def bracket_with_s_curve(photograph, seed):
    """A scene of some twelve stops, its exposure times, and the frames of a noisy camera with a curve of its own."""
    random = np.random.default_rng(seed)
    stops = cv2.resize(
        np.float32(random.uniform(-3, 3, (3, 4))), photograph.shape[1::-1], interpolation=cv2.INTER_CUBIC
    )
    light = (np.float32(photograph) / 255 * 0.9 + 0.1) ** GAMMA * 2 ** stops[..., None]
    times, contrast = np.float32(4.0 ** np.arange(-2, 3)), random.uniform(1.2, 1.7)
    frames = []
    for seconds in times:
        exposed = light * seconds
        exposed = (exposed + np.sqrt(exposed / 20_000 + 1e-7) * random.standard_normal(light.shape)).clip(0, 1)
        value = exposed ** (1 / GAMMA)
        frames.append(in_eight_bits(0.3 * value + 0.7 * value**contrast / (value**contrast + (1 - value) ** contrast)))
    return light, times, frames


def largest_coefficients(frames, levels=6):
    """The plain focus stack: of each coefficient of the Laplacian pyramids, the largest."""
    level, details = [np.float32(frame) for frame in frames], []
    for _ in range(levels):
        smaller = [cv2.pyrDown(frame) for frame in level]
        bands = np.array([a - cv2.pyrUp(b, dstsize=a.shape[1::-1]) for a, b in zip(level, smaller)])
        details.append(np.take_along_axis(bands, np.abs(bands).sum(-1, keepdims=True).argmax(0)[None], 0)[0])
        level = smaller
    result = np.mean(level, 0)
    for detail in reversed(details):
        result = detail + cv2.pyrUp(result, dstsize=detail.shape[1::-1])
    return in_eight_bits(result / 255)


def mef_ssim(frames, fused):
    """The index of Ma, Zeng and Wang (2015) for a fusion of 8-bit RGB exposures, over three scales."""
    *frames, fused = (np.float64(cv2.cvtColor(one[..., :3].copy(), cv2.COLOR_RGB2GRAY)) for one in (*frames, fused))
    weights, index = np.array([0.0448, 0.2856, 0.3001]), 1
    for weight in weights / weights.sum():
        index *= mef_ssim_at_one_scale(frames, fused) ** weight
        *frames, fused = (cv2.blur(one, (2, 2), anchor=(0, 0))[::2, ::2] for one in (*frames, fused))
    return index


def mef_ssim_at_one_scale(frames, fused, side=11):
    def box(values):
        return cv2.blur(values, (side, side))[5:-5, 5:-5]

    def gauss(values):
        return cv2.GaussianBlur(values, (side, side), 1.5)[5:-5, 5:-5]

    def covariances(mean, others):
        return np.array([[mean(a * b) - mean(a) * mean(b) for b in others] for a in frames])

    def spread(shares, matrix):
        return np.maximum(np.einsum("i...,ij...,j...->...", shares, matrix, shares), 0)

    flat = covariances(box, frames)
    contrasts = np.sqrt(np.maximum(np.einsum("ii...->i...", flat), 0))
    strengths = contrasts + 1e-3 / side
    consistency = np.clip(np.sqrt(spread(np.ones_like(contrasts), flat)) / (contrasts.sum(0) + 1e-12), 1e-9, 1 - 1e-9)
    shares = strengths ** np.minimum(np.tan(np.pi / 2 * consistency), 10) + 1e-16
    shares = shares / shares.sum(0) / strengths
    # The wanted patch has the mixed structure, at the highest contrast that any frame has.
    shares *= strengths.max(0) / (np.sqrt(spread(shares, flat)) + 1e-12)
    wanted, own = spread(shares, covariances(gauss, frames)), gauss(fused**2) - gauss(fused) ** 2
    both, floor = (shares * covariances(gauss, [fused])[:, 0]).sum(0), (0.03 * 255) ** 2
    return np.mean((2 * both + floor) / (wanted + own + floor))
