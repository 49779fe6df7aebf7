#pragma once

#include <deque>

#include "device/context.h"
#include "geometry/tiling.h"

namespace correlate {

// The working buffers of a correlation.
enum class Slot {
  planes,
  scene_spectra,
  product_spectra,
  products,
  scene_tables,
  pattern_planes,
  pattern_spectra,
  pattern_tables,
  scratch,
  windows,
  tiles,
  recipe,
  peaks,
  summaries,
};

// What one correlation by FFT leaves for the next on the same device: plans, twiddles and spectra.
class FftCache {
 public:
  explicit FftCache(device::Context& context) : context_(context) {}

  [[nodiscard]] TilingLimits limits(Precision precision) const;
  // Remembers the last few answers, since planning takes as long as a small job.
  Tiling plan(const TilingProblem& problem);
  const device::Buffer& twiddles(int length, Precision precision);

  std::optional<Size> transform;  // overrides the choice of tile size
  // These name what the pattern's slots and the scene's spectra hold, if that can be used again.
  std::string held_pattern, held_scene;
  // The same for the products after the first, which are the scene's sums under the pattern's weights.
  std::string held_sums;

 private:
  device::Context& context_;
  std::map<std::pair<int, Precision>, device::Buffer> twiddles_;
  std::deque<std::pair<TilingProblem, Tiling>> plans_;
};

}  // namespace correlate
