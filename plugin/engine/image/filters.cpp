#include "image/filters.h"

#include <numeric>
#include <vector>

#include "core/parallel.h"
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
    const auto row_of = [&](int of_plane, int tap) {
      return from_.row(of_plane, std::clamp(y * step - lead_ + tap, area.y, area.bottom() - 1)).data();
    };
    if (from_.weighted() && plane < from_.channels()) {
      std::fill_n(line, area.width, 0.0F);
      for (int i = 0; const float tap : taps_) {
        const float *values = row_of(plane, i), *weights = row_of(from_.channels(), i++);
        for (int x = 0; x < area.width; ++x) line[x] += tap * (values[x] * weights[x]);
      }
    } else {
      weighted_sum<1>(line, area.width, [&](int tap) { return row_of(plane, tap); });
    }
    std::fill(line - before_, line, line[0]);
    std::fill(line + area.width, line - before_ + line_.size(), line[area.width - 1]);
    weighted_sum<step>(to, width_, [&](int tap) { return line_.data() + tap; });
  }

 private:
  // Several taps in each pass: all four of a halving, and else five, since most filters have no more.
  template <int stride>
  void weighted_sum(float* __restrict to, int count, const auto& source_of) const {
    constexpr int at_once = step == 2 ? 4 : 5;
    const auto taps = static_cast<int>(taps_.size());
    for (int first = 0; first < taps; first += at_once) {
      std::array<const float*, at_once> from{};
      std::array<float, at_once> tap{};
      for (int k = 0; k < at_once; ++k) {
        from[k] = source_of(step == 2 ? k : std::min(first + k, taps - 1));
        tap[k] = first + k < taps ? taps_[first + k] : 0;
      }
      for (int x = 0; x < count; ++x) {
        float sum = tap[0] * from[0][x * stride];
        for (int k = 1; k < at_once; ++k) sum += tap[k] * from[k][x * stride];
        to[x] = step == 1 && first > 0 ? to[x] + sum : sum;
      }
    }
  }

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
    with_widest_lanes([&](auto) {
      for (int y = strip.y; y < strip.bottom(); ++y) {
        for (int plane = 0; plane < to.planes(); ++plane)
          convolver.make_row(plane, y, to.row(plane, y).data());
        if (!to.weighted()) continue;
        const std::span<float> weights = to.row(to.channels(), y);
        for (int c = 0; c < to.channels(); ++c)
          std::ranges::transform(to.row(c, y), weights, to.row(c, y).begin(),
                                 [](float sum, float weight) { return sum / (weight + 1e-30F); });
        if (step == 1) std::ranges::copy(from.row(to.channels(), y), weights.begin());
      }
    });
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
  const auto nearest = [](int fine, int first, int end) {
    return std::array{std::clamp(fine >> 1, first, end - 1),
                      std::clamp((fine >> 1) + (fine & 1) * 2 - 1, first, end - 1)};
  };
  for (int c = 0; c < raster.channels(); ++c) {
    for_each_row(bounds, [&](int y) {
      const auto [row, other_row] = nearest(y, from.y, from.bottom());
      const auto down = [&, close = row, far = other_row](int x) {
        return 3 * *raster.at(c, x, close) + *raster.at(c, x, far);
      };
      for (int x = bounds.x; x < bounds.right(); ++x) {
        const auto [column, other_column] = nearest(x, from.x, from.right());
        *result.at(c, x, y) = (3 * down(column) + down(other_column)) / 16;
      }
    });
  }
  return result;
}

Raster spread(const Raster& raster, double length) {
  // Clear of the numbers that are too small to be quick.
  const Raster result = combined([](float value) { return std::max(value, 1e-30F); }, raster);
  const auto straight = static_cast<float>(std::exp(-1 / length)),
             slanted = static_cast<float>(std::exp(-std::sqrt(2) / length));
  const Rect& all = result.bounds();
  for (const int step : {1, -1}) {
    const int top = step > 0 ? all.y : all.bottom() - 1, left = step > 0 ? 0 : all.width - 1;
    for (int y = top; y >= all.y && y < all.bottom(); y += step) {
      const std::span<float> row = result.row(0, y), last = result.row(0, y == top ? y : y - step);
      for (int x = left; x >= 0 && x < all.width; x += step) {
        const int behind = x == left ? x : x - step, ahead = std::clamp(x + step, 0, all.width - 1);
        row[x] = std::max({row[x], straight * std::max(row[behind], last[x]),
                           slanted * std::max(last[behind], last[ahead])});
      }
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
  Raster result(values.bounds(), 1, true);
  for_each_row(values.bounds(), [&](int y) {
    std::ranges::copy(values.row(0, y), result.row(0, y).begin());
    std::ranges::copy(weights.row(0, y), result.row(1, y).begin());
  });
  return result;
}

std::pair<float, float> extremes_of(const Raster& raster) {
  std::vector<float> lows(raster.bounds().width, HUGE_VALF), highs(lows.size(), -HUGE_VALF);
  for (int y = raster.bounds().y; y < raster.bounds().bottom(); ++y) {
    for (std::size_t x = 0; const float value : raster.row(0, y)) {
      lows[x] = std::min(lows[x], value);
      highs[x] = std::max(highs[x], value);
      ++x;
    }
  }
  return {std::ranges::min(lows), std::ranges::max(highs)};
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
