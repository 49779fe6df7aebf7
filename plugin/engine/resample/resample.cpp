#include "resample/resample.h"

#include "core/parallel.h"
#include "image/filters.h"
#include "image/lanes.h"

namespace correlate {
namespace {

// Lagrange's cubic. Unlike Catmull and Rom's, it moves smooth detail by just the amount asked for.
Four cubic_taps(float fraction) {
  constexpr Four cubed{-1.0F / 6, 0.5F, -0.5F, 1.0F / 6}, squared{0.5F, -1, 0.5F, 0};
  constexpr Four linear{-1.0F / 3, -0.5F, 1, -1.0F / 6}, constant{0, 1, 0, 0};
  return ((cubed * fraction + squared) * fraction + linear) * fraction + constant;
}

// For opaque pixels with all their neighbours inside the source.
void shift_rows(const Raster& source, const Transform& warp, const Raster& to) {
  const Point whole = pixel_at(warp.shift());
  const Four across = cubic_taps(static_cast<float>(warp.shift().real() - whole.x));
  const Four down = cubic_taps(static_cast<float>(warp.shift().imag() - whole.y));
  const Rect& area = to.bounds();
  const std::ptrdiff_t pitch = source.pitch();
  std::vector<float> room(area.width + 3);
  float* __restrict line = room.data();
  for (int c = 0; c < to.channels(); ++c) {
    for (int y = area.y; y < area.bottom(); ++y) {
      const float* from = source.at(c, area.x + whole.x - 1, y + whole.y - 1);
      for (int x = 0; x < area.width + 3; ++x)
        line[x] = down[0] * from[x] + down[1] * from[x + pitch] + down[2] * from[x + 2 * pitch] +
                  down[3] * from[x + 3 * pitch];
      float* row = to.row(c, y).data();
      for (int x = 0; x < area.width; ++x)
        row[x] =
            across[0] * line[x] + across[1] * line[x + 1] + across[2] * line[x + 2] + across[3] * line[x + 3];
    }
  }
}

using Square = std::array<Four, 4>;

inline Square transposed(const Square& rows) {
  const Four a = __builtin_shufflevector(rows[0], rows[1], 0, 4, 1, 5),
             b = __builtin_shufflevector(rows[2], rows[3], 0, 4, 1, 5),
             c = __builtin_shufflevector(rows[0], rows[1], 2, 6, 3, 7),
             d = __builtin_shufflevector(rows[2], rows[3], 2, 6, 3, 7);
  return {__builtin_shufflevector(a, b, 0, 1, 4, 5), __builtin_shufflevector(a, b, 2, 3, 6, 7),
          __builtin_shufflevector(c, d, 0, 1, 4, 5), __builtin_shufflevector(c, d, 2, 3, 6, 7)};
}

// The 4 × 4 pixels from (x, y) on, counted from the source's first; its edges are repeated.
inline Square square_at(const float* plane, std::ptrdiff_t pitch, Size size, int x, int y) {
  Square square;
  if (x >= 0 && y >= 0 && x + 4 <= size.width && y + 4 <= size.height) {
    for (int row = 0; row < 4; ++row) square[row] = four_at(plane + (y + row) * pitch + x);
    return square;
  }
  for (int row = 0; row < 4; ++row) {
    const float* from = plane + std::clamp(y + row, 0, size.height - 1) * pitch;
    const auto at = [&](int column) { return from[std::clamp(x + column, 0, size.width - 1)]; };
    square[row] = Four{at(0), at(1), at(2), at(3)};
  }
  return square;
}

// The most pixels in a run. Floats then place them to a hundred-thousandth of a pixel.
constexpr int longest_run = 32;

// Along one axis, for each vector of a run: 5 taps from `first` on that serve all its lanes.
template <typename Wide>
struct SharedTaps {
  using Floats = Wide::Floats;
  static constexpr int most = longest_run / Wide::floats;

  // Within a vector the places change steadily, and by less than 1; all are over -1.
  explicit SharedTaps(const std::array<Floats, most>& places) {
    // In separate loops, since each step must wait for the last.
    for (int v = 0; v < most; ++v)
      first[v] = static_cast<int>(std::min(places[v][0], places[v][Wide::floats - 1]) + 1) - 1;
    for (int v = 0; v < most; ++v) {
      const Floats past = places[v] - static_cast<float>(first[v]), t = past >= 1 ? past - 1 : past, none{};
      const Floats outer = t * (t - 1) * (1.0F / 6), inner = (t + 1) * (t - 2) / 2;
      const std::array<Floats, 6> own{none,       outer * (2 - t), inner * (t - 1),
                                      -inner * t, outer * (t + 1), none};
      for (int i = 0; i < 5; ++i) taps[v][i] = past >= 1 ? own[i] : own[i + 1];
    }
  }

  std::array<int, most> first;
  std::array<std::array<Floats, 5>, most> taps;
};

// Under a slight warp, neighbours have neighbouring taps, so that each tap is one load for a vector of them.
// Returns how many pixels it has made. `origin` counts from `corner`.
template <typename Wide>
int warp_slightly(const Raster& source, Point corner, std::complex<float> origin, std::complex<float> stride,
                  float recession, std::span<float* const> rows, int first, int count) {
  using Floats = Wide::Floats;
  const float drift =
      std::max(std::abs(stride.real() - 1), std::abs(stride.imag())) + 3 * longest_run * std::abs(recession);
  if (drift * Wide::floats >= 1) return 0;
  constexpr std::array<float, 8> numbers{0, 1, 2, 3, 4, 5, 6, 7};
  Floats lane;
  load(lane, numbers.data());
  std::array<Floats, SharedTaps<Wide>::most> x, y;
  for (int v = 0; v < SharedTaps<Wide>::most; ++v) {
    const Floats index = static_cast<float>(v * Wide::floats) + lane, steps = index / (1 + index * recession);
    x[v] = origin.real() + steps * stride.real() - lane;
    y[v] = origin.imag() + steps * stride.imag();
  }
  const SharedTaps<Wide> across(x), down(y);
  const std::ptrdiff_t pitch = source.pitch();
  for (int c = 0; c < source.channels(); ++c) {
    const float* plane = source.at(c, corner.x, corner.y);
    for (int v = 0; v < count / Wide::floats; ++v) {
      const float* from = plane + down.first[v] * pitch + across.first[v];
      Floats sum{}, pixels;
      for (int row = 0; row < 5; ++row, from += pitch) {
        Floats line{};
        for (int column = 0; column < 5; ++column) {
          load(pixels, from + column);
          line = column == 0 ? across.taps[v][0] * pixels : line + across.taps[v][column] * pixels;
        }
        sum += down.taps[v][row] * line;
      }
      __builtin_prefetch(from);
      store(sum, rows[c] + first + v * Wide::floats);
    }
  }
  return count / Wide::floats * Wide::floats;
}

// Along one axis, for each pixel of a run: 4 taps from `first` on.
struct OwnTaps {
  OwnTaps(float origin, float stride, float recession, int count) {
    for (int i = 0, end = std::min(round_up(count, 8), longest_run); i < end; ++i) {
      const auto index = static_cast<float>(std::min(i, count - 1));
      const float place = origin + index / (1 + index * recession) * stride;
      first[i] = static_cast<int>(place);
      const float t = place - static_cast<float>(first[i]), outer = t * (t - 1) * (1.0F / 6),
                  inner = (t + 1) * (t - 2) / 2;
      taps[0][i] = outer * (2 - t);
      taps[1][i] = inner * (t - 1);
      taps[2][i] = -inner * t;
      taps[3][i] = outer * (t + 1);
    }
  }

  std::array<int, longest_run> first;
  std::array<std::array<float, longest_run>, 4> taps;
};

// Opaque pixels, four at a time. Pixel i lies at `start` + i `step` / (1 + i `recession`). Returns false near
// the source's edges.
template <typename Wide>
bool warp_run(const Raster& source, Spot start, Spot step, double recession, std::span<float* const> rows,
              int first, int count) {
  const Rect& all = source.bounds();
  const Spot end = start + (count - 1) / (1 + (count - 1) * recession) * step;
  const auto [low_x, high_x] = std::minmax({start.real(), end.real()});
  const auto [low_y, high_y] = std::minmax({start.imag(), end.imag()});
  const double margin = std::min({low_x, low_y, all.width - 1 - high_x, all.height - 1 - high_y});
  if (!(count * recession > -0.5 && margin > 1.001)) return false;
  const Point corner{static_cast<int>(low_x), static_cast<int>(low_y)};
  const std::ptrdiff_t pitch = source.pitch();
  const std::complex<float> origin(start - spot_of(corner)), stride(step);
  const Point tap{all.x + corner.x - 1, all.y + corner.y - 1};
  const int made = margin > 3.001 ? warp_slightly<Wide>(source, tap, origin, stride,
                                                        static_cast<float>(recession), rows, first, count)
                                  : 0;
  if (made == count) return true;
  const OwnTaps across(origin.real(), stride.real(), static_cast<float>(recession), count),
      down(origin.imag(), stride.imag(), static_cast<float>(recession), count);
  for (int c = 0; c < source.channels(); ++c) {
    const float* plane = source.at(c, tap.x, tap.y);
    for (int i = made; i < count; i += 4) {
      Square sums;
      for (int k = 0; k < 4; ++k) {
        const float* from = plane + down.first[i + k] * pitch + across.first[i + k];
        sums[k] = down.taps[0][i + k] * four_at(from) + down.taps[1][i + k] * four_at(from + pitch) +
                  down.taps[2][i + k] * four_at(from + 2 * pitch) +
                  down.taps[3][i + k] * four_at(from + 3 * pitch);
      }
      sums = transposed(sums);
      store(four_at(&across.taps[0][i]) * sums[0] + four_at(&across.taps[1][i]) * sums[1] +
                four_at(&across.taps[2][i]) * sums[2] + four_at(&across.taps[3][i]) * sums[3],
            rows[c] + first + i);
    }
  }
  return true;
}

// `warp` counts from the centre of the source's first pixel.
template <bool weighted_source, typename Wide>
void warp_row(const Raster& source, const Transform& warp, const Raster& to, int y) {
  const Size size = source.bounds().size();
  const int channels = to.channels();
  std::array<const float*, 4> planes{};
  std::array<float*, 4> rows{};
  for (int plane = 0; plane < source.planes(); ++plane)
    planes[plane] = source.row(plane, source.bounds().y).data();
  for (int plane = 0; plane < to.planes(); ++plane) rows[plane] = to.row(plane, y).data();

  const Transform::Matrix m = warp.matrix();
  const Spot start(to.bounds().x + 0.5, y + 0.5);
  const double first_u = inner({m[0], m[1]}, start) + m[2], first_v = inner({m[3], m[4]}, start) + m[5];
  const double first_depth = warp.depth_at(start);
  for (int i = 0; i < to.bounds().width; ++i) {
    const double nearness = 1 / (first_depth + i * m[6]);
    const double u = (first_u + i * m[0]) * nearness, v = (first_v + i * m[3]) * nearness;
    const int count = std::min(longest_run, (to.bounds().width - i) / 4 * 4);
    if (!weighted_source && i % 4 == 0 && count > 0 && nearness > 0 &&
        warp_run<Wide>(source, {u, v}, Spot(m[0] - u * m[6], m[3] - v * m[6]) * nearness, m[6] * nearness,
                       rows, i, count)) {
      if (to.weighted()) std::fill_n(rows[channels] + i, count, 1.0F);
      i += count - 1;
      continue;
    }
    // Past the outermost pixels' centres, the weight falls to 0 within a quarter of a pixel.
    const double inside = std::min(std::min(u, size.width - 1 - u), std::min(v, size.height - 1 - v));
    if (!(inside > -0.25 && nearness > 0)) {
      for (int plane = 0; plane < to.planes(); ++plane) rows[plane][i] = 0;
      continue;
    }
    const int left = static_cast<int>(u + 1) - 2, top = static_cast<int>(v + 1) - 2;
    const Four across = cubic_taps(static_cast<float>(u - (left + 1)));
    const Four down = cubic_taps(static_cast<float>(v - (top + 1)));
    const auto mix = [&](const Square& square) {
      return total_of(
          across * (down[0] * square[0] + down[1] * square[1] + down[2] * square[2] + down[3] * square[3]));
    };
    float weight = 1, gain = 1;
    Square weights{};
    if constexpr (weighted_source) {
      weights = square_at(planes[channels], source.pitch(), size, left, top);
      weight = mix(weights);
      // Beside a transparent area, the cubic's ringing leaves a trace of weight, which must not count as a
      // pixel.
      if (weight <= total_of(weights[0] + weights[1] + weights[2] + weights[3]) / 32) weight = 0;
      gain = weight > 1e-30F ? 1 / weight : 0;
    }
    for (int c = 0; c < channels; ++c) {
      Square values = square_at(planes[c], source.pitch(), size, left, top);
      for (int row = 0; weighted_source && row < 4; ++row) values[row] *= weights[row];
      rows[c][i] = mix(values) * gain;
    }
    if (to.weighted())
      rows[channels][i] = std::min(weight, 1.0F) * static_cast<float>(std::min(1 + 4 * inside, 1.0));
  }
}

void prefetch_patch(const Raster& patch) {
  for (int plane = 0; plane < patch.planes(); ++plane)
    for (int y = patch.bounds().y; y < patch.bounds().bottom(); ++y)
      prefetch(patch.row(plane, y).data(), patch.row(plane, y).size_bytes());
}

void warp_rows(const Raster& source, const Transform& warp, const Raster& to) {
  with_widest_lanes([&]<typename Wide>(Wide) {
    for (int y = to.bounds().y; y < to.bounds().bottom(); ++y)
      source.weighted() ? warp_row<true, Wide>(source, warp, to, y)
                        : warp_row<false, Wide>(source, warp, to, y);
  });
}

}  // namespace

Raster resampled(const Raster& source, const Transform& warp, const Rect& area) {
  const Rect needed = warp.bounds_of(area);
  if (warp.is_shift() && warp.shift() == rounded(warp.shift()) && source.bounds().contains(needed))
    return source.cropped(needed).moved(area.x - needed.x, area.y - needed.y);

  const bool plain = !source.weighted() && source.bounds().contains(needed.grown(2));
  if (constexpr std::size_t patch_area = 10'000; needed.area() < patch_area)
    prefetch_patch(source.cropped(needed.grown(2)));
  Raster result(area, source.channels(), !plain);
  const Transform to_index =
      Transform::translation(-centre_of({source.bounds().x, source.bounds().y, 1, 1})).after(warp);
  parallel_rows(area, [&](const Rect& strip) {
    if (plain && warp.is_shift())
      return with_widest_lanes([&](auto) { shift_rows(source, warp, result.cropped(strip)); });
    warp_rows(source, to_index, result.cropped(strip));
  });
  return result;
}

Raster antialiased(Raster source, Transform warp, const Rect& area) {
  for (; warp.scale_at(centre_of(area)) > 1.5; warp = warp.between_levels(0, 1)) source = halved(source);
  return resampled(source, warp, area);
}

Raster remapped(const Raster& source, const Mapping& mapping, const Rect& area, int block) {
  const std::vector<Rect> blocks = cut(area, {block, block});
  Raster result(area, source.channels(), true);
  const Transform to_index = Transform::translation(-centre_of({source.bounds().x, source.bounds().y, 1, 1}));
  const Transform nowhere = Transform::taking(0, {-1e9, -1e9}, 0);
  parallel_for(static_cast<int>(blocks.size()), [&](int i) {
    const Transform warp = to_index.after(linearized(mapping, blocks[i]).value_or(nowhere));
    warp_rows(source, warp, result.cropped(blocks[i]));
  });
  return result;
}

}  // namespace correlate
