#include "image/filters.h"

#include <mutex>
#include <numeric>
#include <vector>

#include "image/lanes.h"

namespace correlate {
namespace {

std::vector<float> binomial_taps(int count) {
  std::vector<float> taps(count);
  taps[0] = 1;
  for (int filled = 1; filled < count; ++filled)
    for (int i = filled; i >= 0; --i) taps[i] = (taps[i] + (i > 0 ? taps[i - 1] : 0)) / 2;
  // The tails of a long filter cost much and add nothing.
  const auto tail = std::ranges::find_if(taps, [](float tap) { return tap > 1e-3F; }) - taps.begin();
  taps = {taps.begin() + tail, taps.end() - tail};
  for (const float total = std::reduce(taps.begin(), taps.end()); float& tap : taps) tap /= total;
  return taps;
}

// Computes `vectors` vectors of a convolution, from column `x` on. `read(vector, tap, column)` loads the
// values that a tap multiplies.
template <typename Vector, int vectors>
void sum_vectors(float* to, int x, std::span<const float> taps, const auto& read) {
  constexpr int bytes = sizeof(Vector), floats = bytes / sizeof(float);
  std::array<Vector, vectors> sums{};
  for (int i = 0; const float tap : taps) {
    for (int v = 0; v < vectors; ++v) {
      Vector values;
      read(values, i, x + v * floats);
      sums[v] += tap * values;
    }
    ++i;
  }
#pragma GCC unroll 4
  for (int v = 0; v < vectors; ++v) store(Vector(sums[v]), to + x + std::ptrdiff_t{v} * floats);
}

// The last vector overlaps the one before, since a patch's rows are only a few long.
template <typename Wide>
void sum_taps(float* to, int count, std::span<const float> taps, const auto& read) {
  using Floats = Wide::Floats;
  constexpr int floats = Wide::floats;
  int x = 0;
  for (; x < count && count < floats; ++x) sum_vectors<float, 1>(to, x, taps, read);
  for (; x + 3 * floats <= count; x += 3 * floats) sum_vectors<Floats, 3>(to, x, taps, read);
  for (; x + 2 * floats <= count; x += 2 * floats) sum_vectors<Floats, 2>(to, x, taps, read);
  for (; x < count; x += floats) sum_vectors<Floats, 1>(to, std::min(x, count - floats), taps, read);
}

// Convolves both axes with `taps`, and keeps every `step`th pixel.
template <int step>
class Convolver {
 public:
  Convolver(const Raster& from, const Raster& to, std::span<const float> taps)
      : from_(from),
        to_(to),
        taps_(taps),
        line_length_(static_cast<std::size_t>(to.bounds().width) * step + taps.size()),
        rows_(static_cast<std::size_t>(to.bounds().height) * step + taps.size()),
        lines_(line_length_ * rows_at_once()) {
    const Rect& area = from.bounds();
    const int lead = (static_cast<int>(taps.size()) - step) / 2;
    before_ = area.x - to.bounds().x * step + lead;
    for (int y = to.bounds().y * step - lead; std::ptrdiff_t& row : rows_)
      row = (std::clamp(y++, area.y, area.bottom() - 1) - area.y) * from.pitch();
  }

  template <typename Wide>
  void convolve() {
    for (int first = 0, height = to_.bounds().height; first < height; first += rows_at_once()) {
      const int count = std::min(rows_at_once(), height - first), top = to_.bounds().y + first;
      for (int plane = 0; plane < to_.planes(); ++plane) {
        for (int i = 0; i < count; ++i) down<Wide>(plane, first + i, &lines_[i * line_length_]);
        for (int i = 0; i < count; ++i) across<Wide>(&lines_[i * line_length_], to_.row(plane, top + i));
      }
      for (int y = top; to_.weighted() && y < top + count; ++y) divide_by_weights(y);
    }
  }

 private:
  // Reading a short line just after writing it would have to wait for the cache.
  [[nodiscard]] int rows_at_once() const { return line_length_ < 512 ? 8 : 1; }

  // Values are multiplied by their weights first.
  template <typename Wide>
  void down(int plane, std::size_t row, float* line) const {
    const Rect& area = from_.bounds();
    const float *values = from_.row(plane, area.y).data(),
                *weights = from_.row(from_.planes() - 1, area.y).data();
    const std::ptrdiff_t* rows = &rows_[row * step];
    float* inside = line + before_;
    if (from_.weighted() && plane < from_.channels()) {
      sum_taps<Wide>(inside, area.width, taps_, [=]<typename Vector>(Vector& vector, int tap, int x) {
        Vector weight;
        load(vector, values + rows[tap] + x);
        load(weight, weights + rows[tap] + x);
        vector *= weight;
      });
    } else {
      sum_taps<Wide>(inside, area.width, taps_,
                     [=](auto& vector, int tap, int x) { load(vector, values + rows[tap] + x); });
    }
    std::fill(line, inside, inside[0]);
    std::fill(inside + area.width, line + line_length_, inside[area.width - 1]);
  }

  template <typename Wide>
  void across(const float* line, std::span<float> row) const {
    float* __restrict to = row.data();
    if constexpr (step == 1) {
      sum_taps<Wide>(to, static_cast<int>(row.size()), taps_,
                     [=](auto& vector, int tap, int x) { load(vector, line + tap + x); });
    } else {
      const float outer = taps_[0], inner = taps_[1];
      for (std::size_t x = 0; x < row.size(); ++x)
        to[x] = outer * (line[2 * x] + line[2 * x + 3]) + inner * (line[2 * x + 1] + line[2 * x + 2]);
    }
  }

  void divide_by_weights(int y) const {
    const std::span<float> weights = to_.row(to_.channels(), y);
    for (int c = 0; c < to_.channels(); ++c) {
      float* __restrict sums = to_.row(c, y).data();
      for (std::size_t x = 0; x < weights.size(); ++x) sums[x] /= weights[x] + 1e-30F;
    }
    if (step == 1) std::ranges::copy(from_.row(to_.channels(), y), weights.begin());
  }

  const Raster &from_, &to_;
  std::span<const float> taps_;
  std::size_t line_length_;
  int before_;
  std::vector<std::ptrdiff_t> rows_;  // where each that is read begins, with the edges repeated
  std::vector<float> lines_;
};

template <int step>
Raster filtered(const Raster& from, const Rect& bounds, int length) {
  const std::vector<float> taps = binomial_taps(length);
  Raster to(bounds, from.channels(), from.weighted());
  parallel_rows(bounds, [&](const Rect& strip) {
    const Raster part = to.cropped(strip);
    Convolver<step> convolver(from, part, taps);
    with_widest_lanes([&]<typename Wide>(Wide) { convolver.template convolve<Wide>(); });
  });
  return to;
}

}  // namespace

Raster halved(const Raster& raster) {
  return filtered<2>(raster, at_level(raster.bounds(), 1), 4);
}

Raster doubled(const Raster& raster, const Rect& bounds) {
  const Rect& from = raster.bounds();
  Raster result(bounds, raster.channels(), false);
  // One more at either end, so that every pixel has a second neighbour.
  const int first = (bounds.x >> 1) - 1, count = at_level(bounds, 1).width + 2;
  parallel_rows(bounds, [&](const Rect& strip) {
    std::vector<float> line(count), wide(2 * static_cast<std::size_t>(count));
    const int inside = std::clamp(from.x - first, 0, count),
              end = std::clamp(from.right() - first, inside, count);
    for (int c = 0; c < raster.channels(); ++c) {
      for (int y = strip.y; y < strip.bottom(); ++y) {
        const float *close = raster.row(c, std::clamp(y >> 1, from.y, from.bottom() - 1)).data(),
                    *far = raster.row(c, std::clamp((y >> 1) + (y & 1) * 2 - 1, from.y, from.bottom() - 1))
                               .data();
        const auto down = [&](int x) { return 3 * close[x] + far[x]; };
        std::fill_n(line.begin(), inside, down(0));
        for (int i = inside; i < end; ++i) line[i] = down(first + i - from.x);
        std::fill(line.begin() + end, line.end(), down(from.width - 1));
        for (std::size_t i = 1; i + 1 < line.size(); ++i) {
          wide[2 * i] = (3 * line[i] + line[i - 1]) / 16;
          wide[2 * i + 1] = (3 * line[i] + line[i + 1]) / 16;
        }
        std::copy_n(wide.begin() + (bounds.x - 2 * first), bounds.width, result.row(c, y).begin());
      }
    }
  });
  return result;
}

Raster spread(const Raster& raster, double length) {
  // Subnormal floats would make the loops below very slow.
  const Raster result = combined([](float value) { return std::max(value, 1e-30F); }, raster);
  const auto straight = static_cast<float>(std::exp(-1 / length)),
             slanted = static_cast<float>(std::exp(-std::sqrt(2) / length));
  const Rect& all = result.bounds();
  for (const int step : {1, -1}) {
    const int top = step > 0 ? all.y : all.bottom() - 1, left = step > 0 ? 0 : all.width - 1;
    for (int y = top; y >= all.y && y < all.bottom(); y += step) {
      float* row = result.row(0, y).data();
      if (y != top) {
        const float* last = result.row(0, y - step).data();
        for (int x = 0; x < all.width; ++x) row[x] = std::max(row[x], straight * last[x]);
        for (int x = 1; x < all.width; ++x) row[x] = std::max(row[x], slanted * last[x - 1]);
        for (int x = 1; x < all.width; ++x) row[x - 1] = std::max(row[x - 1], slanted * last[x]);
      }
      float behind = 0;
      for (int x = left; x >= 0 && x < all.width; x += step)
        behind = row[x] = std::max(row[x], straight * behind);
    }
  }
  return result;
}

Raster blurred(const Raster& raster, int radius) {
  return filtered<1>(raster, raster.bounds(), 2 * radius + 1);
}

Raster band_passed(const Raster& raster, int fine_radius, int coarse_radius) {
  const Raster band = combined(
      [](float fine, float coarse) {
        return std::abs(fine - coarse) > 1e-6F * std::abs(coarse) ? fine - coarse : 0;
      },
      blurred(raster, fine_radius), blurred(raster, coarse_radius));
  return premultiplied(band, raster);
}

Raster with_weights(const Raster& values, const Raster& weights) {
  Raster result(values.bounds(), values.channels(), true);
  for_each_row(values.bounds(), [&](int y) {
    for (int c = 0; c < values.channels(); ++c) std::ranges::copy(values.row(c, y), result.row(c, y).begin());
    std::ranges::copy(weights.row(0, y), result.row(values.channels(), y).begin());
  });
  return result;
}

Raster extended(const Raster& raster, const Rect& area) {
  Raster result(area, raster.channels(), false);
  const Rect shared = intersection(raster.bounds(), area);
  for_each_row(area, [&](int y) {
    for (int c = 0; c < raster.channels(); ++c) {
      std::ranges::fill(result.row(c, y), 0.0F);
      if (!shared.empty() && y >= shared.y && y < shared.bottom())
        std::copy_n(raster.at(c, shared.x, y), shared.width, result.at(c, shared.x, y));
    }
  });
  return result;
}

Raster grey_of(const Raster& raster) {
  if (raster.channels() == 1) return raster.plane(0);
  return combined(
      [](float red, float green, float blue) {
        return static_cast<float>(scaled_luminance(red, green, blue) / luminance_scale);
      },
      raster.plane(0), raster.plane(1), raster.plane(2));
}

Raster filled_in(const Raster& picture) {
  const Rect& all = picture.bounds();
  if (all.x != 0 || all.y != 0) return filled_in(picture.moved(-all.x, -all.y)).moved(all.x, all.y);
  if (all.area() <= 1) return extended(picture, all);
  const Raster coarser = halved(picture);
  // One pixel with weight then decides the coarser one that it lies in.
  update(weights_of(coarser), [](float& weight) { weight = std::min(4 * weight, 1.0F); });
  const Raster result = doubled(filled_in(coarser), all);
  update(
      result, [](float& value, float own, float weight) { value += (own - value) * std::min(weight, 1.0F); },
      picture, weights_of(picture));
  return result;
}

std::pair<float, float> extremes_of(const Raster& raster) {
  std::pair extremes{HUGE_VALF, -HUGE_VALF};
  std::mutex merging;
  parallel_rows(raster.bounds(), [&](const Rect& strip) {
    std::vector<float> lows(strip.width, HUGE_VALF), highs(lows.size(), -HUGE_VALF);
    for (int y = strip.y; y < strip.bottom(); ++y) {
      for (std::size_t x = 0; const float value : raster.row(0, y)) {
        lows[x] = std::min(lows[x], value);
        highs[x] = std::max(highs[x], value);
        ++x;
      }
    }
    const float low = std::ranges::min(lows), high = std::ranges::max(highs);
    const std::scoped_lock lock(merging);
    extremes = {std::min(extremes.first, low), std::max(extremes.second, high)};
  });
  return extremes;
}

Raster despeckled(const Raster& raster) {
  const Rect& all = raster.bounds();
  Raster result = raster.weighted() ? raster.weighted_by(Raster(all, 0, false)) : Raster(all, 1, false);
  parallel_rows(all, [&](const Rect& strip) {
    for (int y = strip.y; y < strip.bottom(); ++y) {
      const float *above = raster.row(0, std::max(y - 1, all.y)).data(), *row = raster.row(0, y).data(),
                  *below = raster.row(0, std::min(y + 1, all.bottom() - 1)).data();
      float* __restrict to = result.row(0, y).data();
      std::copy_n(row, all.width, to);
      for (int x = 1; x < all.width - 1; ++x) {
        float low = std::min(above[x], below[x]), high = std::max(above[x], below[x]);
        for (const float value :
             {above[x - 1], above[x + 1], row[x - 1], row[x + 1], below[x - 1], below[x + 1]}) {
          low = std::min(low, value);
          high = std::max(high, value);
        }
        to[x] = std::min(std::max(row[x], low), high);
      }
    }
  });
  return result;
}

}  // namespace correlate
