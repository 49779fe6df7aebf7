#include "image/filters.h"

#include <vector>

#include "core/parallel.h"

namespace correlate {
namespace {

std::vector<float> binomial_taps(int count) {
  std::vector<float> taps(count);
  taps[0] = 1;
  for (int filled = 1; filled < count; ++filled)
    for (int i = filled; i >= 0; --i) taps[i] = (taps[i] + (i > 0 ? taps[i - 1] : 0)) / 2;
  return taps;
}

// Convolves both axes with `taps`, and keeps every `step`th pixel.
template <int step>
class Convolver {
 public:
  Convolver(const Raster& from, const Raster& to, std::span<const float> taps)
      : from_(from),
        width_(to.bounds().width),
        taps_(taps),
        lead_((static_cast<int>(taps.size()) - step) / 2),
        before_(from.bounds().x - to.bounds().x * step + lead_),
        line_(static_cast<std::size_t>(width_) * step + taps.size()) {}

  // Values are multiplied by their weights first.
  void make_row(int plane, int y, float* __restrict to) {
    const Rect& area = from_.bounds();
    float* __restrict line = line_.data() + before_;
    std::fill_n(line, area.width, 0.0F);
    for (int row = y * step - lead_; const float tap : taps_) {
      const int held = std::clamp(row++, area.y, area.bottom() - 1);
      const float *values = from_.row(plane, held).data(),
                  *weights = from_.row(from_.planes() - 1, held).data();
      if (from_.weighted() && plane < from_.channels()) {
        for (int x = 0; x < area.width; ++x) line[x] += tap * (values[x] * weights[x]);
      } else {
        for (int x = 0; x < area.width; ++x) line[x] += tap * values[x];
      }
    }
    std::fill(line - before_, line, line[0]);
    std::fill(line + area.width, line - before_ + line_.size(), line[area.width - 1]);
    std::fill_n(to, width_, 0.0F);
    for (const float* first = line - before_; const float tap : taps_) {
      for (int x = 0; x < width_; ++x) to[x] += tap * first[x * step];
      ++first;
    }
  }

 private:
  const Raster& from_;
  int width_;
  std::span<const float> taps_;
  int lead_, before_;
  std::vector<float> line_;
};

template <int step>
Raster filtered(const Raster& from, const Rect& bounds, int length) {
  const std::vector<float> taps = binomial_taps(length);
  Raster to(bounds, from.channels(), from.weighted());
  parallel_rows(bounds, [&](const Rect& strip) {
    Convolver<step> convolver(from, to, taps);
    for (int y = strip.y; y < strip.bottom(); ++y) {
      for (int plane = 0; plane < to.planes(); ++plane) convolver.make_row(plane, y, to.row(plane, y).data());
      if (!to.weighted()) continue;
      const std::span<float> weights = to.row(to.channels(), y);
      for (int c = 0; c < to.channels(); ++c)
        std::ranges::transform(to.row(c, y), weights, to.row(c, y).begin(),
                               [](float sum, float weight) { return sum / (weight + 1e-30F); });
      if (step == 1) std::ranges::copy(from.row(to.channels(), y), weights.begin());
    }
  });
  return to;
}

}  // namespace

Raster halved(const Raster& raster) {
  return filtered<2>(raster, at_level(raster.bounds(), 1), 4);
}

Raster blurred(const Raster& raster, int radius) {
  return filtered<1>(raster, raster.bounds(), 2 * radius + 1);
}

}  // namespace correlate
