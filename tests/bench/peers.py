"""The other tools, each doing a job from host memory to host memory."""

import cv2
import numpy as np
import scipy.fft
import scipy.signal

DIRECT_SUM = r"""
extern "C" __global__ void direct(const double* scene, const double* pattern, float* map, int side) {
  const int x = blockIdx.x * blockDim.x + threadIdx.x, y = blockIdx.y * blockDim.y + threadIdx.y;
  double sum = 0;
  for (int j = 0; j < side - y; ++j)
    for (int i = 0; i < side - x; ++i) sum += pattern[j * side + i] * scene[(j + y) * side + i + x];
  map[y * side + x] = sum;
}
"""


def corner(signal, scene, pattern):
    height, width = pattern.shape
    return signal.fftconvolve(scene, pattern[::-1, ::-1])[height - 1 :, width - 1 :]


def match_template(job, wrap=lambda array: array):
    mask = {} if job.alpha is None else {"mask": wrap(job.alpha)}
    return cv2.matchTemplate(wrap(job.scene), wrap(job.pattern), cv2.TM_CCOEFF_NORMED, **mask)


def cpu_peers(job):
    def scipy_corner():
        with scipy.fft.set_workers(-1):
            return corner(scipy.signal, job.scene, job.pattern)

    if job.settings.get("method") == "direct":
        return {}
    if job.settings["measure"] == "raw":
        return {"SciPy": scipy_corner}
    if job.settings["measure"] == "phase":
        return {"OpenCV": lambda: cv2.phaseCorrelate(job.pattern, job.scene)[0]}
    return {"OpenCV": lambda: match_template(job)}


class Cupy:
    """The jobs as a CuPy user would write them for speed; the methods take and give device arrays."""

    def __init__(self):
        import cupy
        import cupyx.scipy.signal

        self.cp, self.signal = cupy, cupyx.scipy.signal

    def window_sums(self, values, height, width):
        table = self.cp.zeros((values.shape[0] + 1, values.shape[1] + 1))
        table[1:, 1:] = values.cumsum(axis=1).cumsum(axis=0)
        return table[height:, width:] - table[:-height, width:] - table[height:, :-width] + table[:-height, :-width]

    def valid(self, scene, pattern):
        return self.signal.fftconvolve(scene, pattern[::-1, ::-1], mode="valid")

    def normalized(self, scene, pattern, alpha=None):
        cp = self.cp
        scene = scene - scene.mean()
        if alpha is None:
            pattern, count = pattern - pattern.mean(), pattern.size
            wide = scene.astype(cp.float64)
            sums, squares = self.window_sums(wide, *pattern.shape), self.window_sums(wide * wide, *pattern.shape)
        else:
            count = alpha.sum()
            pattern = (pattern - (pattern * alpha).sum() / count) * alpha
            sums, squares = self.valid(scene, alpha), self.valid(scene * scene, alpha)
        spread = (squares - sums * sums / count).astype(cp.float32) * (pattern * pattern).sum()
        return self.valid(scene, pattern) / cp.sqrt(spread)

    def corner(self, scene, pattern):
        return self.cp.ascontiguousarray(corner(self.signal, scene, pattern))

    def phase(self, scene, pattern):
        product = self.cp.fft.rfft2(scene) * self.cp.fft.rfft2(pattern).conj()
        return self.cp.fft.irfft2(product / (abs(product) + 1e-20), scene.shape)

    def direct(self, scene, pattern):
        side = scene.shape[0]
        result = self.cp.empty_like(scene)
        arguments = (scene.astype("d"), pattern.astype("d"), result, np.int32(side))
        self.cp.RawKernel(DIRECT_SUM, "direct")((side // 32, side // 8), (32, 8), arguments)
        return result

    def method_for(self, job):
        if job.settings.get("method") == "direct":
            return self.direct
        return {"raw": self.corner, "normalized": self.normalized, "phase": self.phase}[job.settings["measure"]]

    def upload(self, job):
        return [self.cp.asarray(array) for array in (job.scene, job.pattern, job.alpha) if array is not None]

    def resident(self, job):
        arrays = self.upload(job)
        return lambda: (self.method_for(job)(*arrays), self.cp.cuda.Device().synchronize())

    def floors(self, median_seconds):
        """Bytes per second over the bus, from pinned memory, and through device memory."""
        import cupyx

        cp, count = self.cp, 24_000_000
        pinned, here, there = cupyx.zeros_pinned(count, "f"), cp.ones(count * 8, "f"), cp.ones(count * 8, "f")
        bus = median_seconds(lambda: (here[:count].set(pinned), cp.cuda.Device().synchronize()))[0]
        memory = median_seconds(lambda: (cp.copyto(there, here), cp.cuda.Device().synchronize()))[0]
        return pinned.nbytes / bus, 2 * here.nbytes / memory


def gpu_peers(job):
    cupy = Cupy()
    name = "one item per pixel" if job.settings.get("method") == "direct" else "CuPy"
    peers = {name: lambda: cupy.method_for(job)(*cupy.upload(job)).get()}
    if job.settings["measure"] == "normalized" and job.alpha is None and cv2.ocl.haveOpenCL():
        peers["OpenCV's OpenCL"] = lambda: match_template(job, cv2.UMat).get()
    return peers
