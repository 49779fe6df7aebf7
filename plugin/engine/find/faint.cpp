#include "find/faint.h"

#include "geometry/transform.h"
#include "image/filters.h"

namespace correlate::find {
namespace {

// The blur's standard deviation is the pattern's size over this, and at most so many pixels.
constexpr double size_per_blur = 20, widest_blur = 8;
// A faint thing's standard deviation is under this share of the brightness.
constexpr double faint_share = 0.045;

// Takes the least-squares plane out of one channel, but for its mean. Returns the standard deviation of what
// is left, and that mean.
std::pair<double, double> take_out_gradient(const Raster& values, const Raster& weights) {
  const Rect& all = values.bounds();
  const auto sum_of = [&](const auto& term) {
    decltype(term(Spot(), 0.0)) sum{};
    for_each_pixel(all, [&](Point at) {
      sum += double{*weights.at(0, at.x, at.y)} * term(spot_of(at), *values.at(0, at.x, at.y));
    });
    return sum;
  };
  const double total = sum_of([](Spot, double) { return 1.0; }),
               mean = sum_of([](Spot, double value) { return value; }) / total;
  const Spot middle = sum_of([](Spot at, double) { return at; }) / total;
  // The normal equations, in complex numbers.
  const double spread = sum_of([&](Spot at, double) { return std::norm(at - middle); });
  const Spot skew = sum_of([&](Spot at, double) { return (at - middle) * (at - middle); }),
             moment = sum_of([&](Spot at, double value) { return (at - middle) * (value - mean); });
  const Spot slope =
      2.0 * (spread * moment - skew * std::conj(moment)) / (spread * spread - std::norm(skew) + 1);
  for_each_pixel(all, [&](Point at) {
    *values.at(0, at.x, at.y) -= static_cast<float>(inner(slope, spot_of(at) - middle));
  });
  return {std::sqrt(sum_of([&](Spot, double value) { return (value - mean) * (value - mean); }) / total),
          mean};
}

Raster smoothed(const Raster& pattern) {
  const double deviation = std::min(std::sqrt(pattern.count()) / size_per_blur, widest_blur);
  return blurred(pattern, static_cast<int>(std::lround(2 * deviation * deviation)));
}

}  // namespace

Layer without_noise_and_gradient(const Layer& pattern) {
  const Raster smooth = smoothed(read_raster(PreparedLayer(pattern), pattern.rect(), pattern.colours()));
  if (smooth.count() == 0) return pattern;
  for (int c = 0; c < smooth.channels(); ++c) take_out_gradient(smooth.plane(c), weights_of(smooth));
  return smooth.prepared()->layer();
}

bool is_faint(const Layer& pattern, double leeway) {
  constexpr std::size_t most_pixels = 10'000;
  const Rect used = weighted_bounds(pattern);
  if (used.empty()) return false;
  const Raster smooth =
      smoothed(read_raster(PreparedLayer(pattern), used, pattern.colours(), level_within(used, most_pixels)));
  double deviation = 0, brightness = 0;
  for (int c = 0; c < smooth.channels(); ++c) {
    const auto [own, mean] = take_out_gradient(smooth.plane(c), weights_of(smooth));
    deviation = std::max(deviation, own);
    brightness = std::max(brightness, mean);
  }
  return deviation > 0 && deviation < leeway * faint_share * brightness;
}

}  // namespace correlate::find
