#include "resample/resample.h"

#include "core/parallel.h"
#include "image/lanes.h"

namespace correlate {
namespace {

// Lagrange's cubic. Unlike Catmull and Rom's, it moves smooth detail by just the amount asked for.
Four cubic_taps(float fraction) {
  constexpr Four cubed{-1.0F / 6, 0.5F, -0.5F, 1.0F / 6}, squared{0.5F, -1, 0.5F, 0};
  constexpr Four linear{-1.0F / 3, -0.5F, 1, -1.0F / 6}, constant{0, 1, 0, 0};
  return ((cubed * fraction + squared) * fraction + linear) * fraction + constant;
}

// Where `pose` puts a pixel, counted from the centre of the source's first one.
Spot source_index(const Raster& source, const Pose& pose, int x, int y) {
  return pose(Spot(x + 0.5, y + 0.5)) - Spot(source.bounds().x + 0.5, source.bounds().y + 0.5);
}

// For opaque pixels with all their neighbours inside the source.
void shift_rows(const Raster& source, const Pose& pose, const Raster& to) {
  const Point whole = pixel_at(pose.shift);
  const Four across = cubic_taps(static_cast<float>(pose.shift.real() - whole.x));
  const Four down = cubic_taps(static_cast<float>(pose.shift.imag() - whole.y));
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

template <bool weighted_source>
void warp_row(const Raster& source, const Pose& pose, const Raster& to, int y) {
  const Size size = source.bounds().size();
  const int channels = to.channels();
  std::array<const float*, 4> planes{};
  std::array<float*, 4> rows{};
  for (int plane = 0; plane < source.planes(); ++plane)
    planes[plane] = source.row(plane, source.bounds().y).data();
  for (int plane = 0; plane < to.planes(); ++plane) rows[plane] = to.row(plane, y).data();

  const Spot first = source_index(source, pose, to.bounds().x, y);
  for (int i = 0; i < to.bounds().width; ++i) {
    const double u = first.real() + i * pose.turn.real(), v = first.imag() + i * pose.turn.imag();
    // Past the outermost pixels' centres, the weight falls to 0 within a quarter of a pixel.
    const double inside = std::min(std::min(u, size.width - 1 - u), std::min(v, size.height - 1 - v));
    if (inside <= -0.25) {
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
      // What the taps' ringing leaves beside a hole is no pixel.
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

}  // namespace

Raster resampled(const Raster& source, const Pose& pose, const Rect& area) {
  const Rect needed = pose.bounds_of(area);
  if (pose.is_shift() && pose.shift == rounded(pose.shift) && source.bounds().contains(needed))
    return source.cropped(needed).moved(area.x - needed.x, area.y - needed.y);

  const bool plain = !source.weighted() && source.bounds().contains(needed.grown(2));
  Raster result(area, source.channels(), !plain);
  parallel_rows(area, [&](const Rect& strip) {
    if (plain && pose.is_shift()) return shift_rows(source, pose, result.cropped(strip));
    for (int y = strip.y; y < strip.bottom(); ++y)
      (source.weighted() ? warp_row<true> : warp_row<false>)(source, pose, result, y);
  });
  return result;
}

}  // namespace correlate
