// A correlation by FFT errs in two ways: in proportion to its largest result, and as white noise in
// proportion to the pattern plane's norm times the scene plane's size. The two multiples below are
// empirical, with a margin; the property tests fail if they are too small.
#include "correlate/error_model.h"

#include <cmath>

namespace correlate {
namespace {

constexpr double peak_multiple = 5, noise_multiple = 3;

// The largest magnitude of a plane whose values are at most `bound`.
double plane_bound(int role, double bound, double heaviest, int channels) {
  if (role == records::PLANE_PRESENCE) return 1;
  if (role == records::PLANE_WEIGHT) return heaviest;
  return heaviest * (role == records::PLANE_SQUARE ? channels * bound * bound : bound);
}

double pattern_norm(int role, const Comparison& comparison, const Gauge& gauge) {
  const PreparedLayer& pattern = *comparison.pattern;
  const Statistics& whole = pattern.survey().whole();
  const auto count = static_cast<double>(whole.count);
  if (role == records::PLANE_PRESENCE) return std::sqrt(count);
  const double weights = std::sqrt(whole.heaviest * whole.weight);
  if (role == records::PLANE_WEIGHT) return weights;

  const double largest = gauge.bound * std::sqrt(comparison.channels);
  double values = weights * largest;
  if (comparison.measure != Measure::raw && !comparison.edges) {
    const double variance = pattern.typical_variance() * comparison.channels / pattern.layer().colours();
    values = std::min(values, std::sqrt(count * variance) * gauge.per_stored + whole.heaviest * largest);
  }
  return role == records::PLANE_SQUARE ? values * largest : values;
}

}  // namespace

void bound_errors(const Comparison& comparison, const Tiling& tiling, int pieces, const Gauge& pattern,
                  Precision precision, const device::Capabilities& device, Recipe& recipe,
                  records::Scoring& scoring) {
  const double wide_epsilon = device.doubles ? 0x1p-52 : 0x1p-45;
  const double epsilon = precision == Precision::fast ? 0x1p-24 : wide_epsilon;
  scoring.peak_error = static_cast<float>(peak_multiple * epsilon * std::sqrt(pieces));
  scoring.rounding = static_cast<float>(recipe.scene.opaque && recipe.pattern.opaque ? 0 : 3 * epsilon);

  // The rounding error of a window sum, for values up to 1. On a GPU, a table's entries grow to the plane's
  // area, and the error grows with the window's width and height. On a CPU the entries grow only to the area
  // of the window's rows, but each column's sum has gathered errors as it slid down the plane.
  const auto table_error = [&](Size plane) {
    const auto [width, height] = tiling.piece;
    if (!device.lanes) return wide_epsilon * (4 + (width + height) / 8.0) * static_cast<double>(plane.area());
    const double slides = tiling.product_plane.height + height;
    return wide_epsilon * height * ((4 + width / 8.0) * plane.width + slides * width);
  };
  const double scene_heaviest = comparison.edges ? 1 : comparison.scene->survey().whole().heaviest;
  const double pattern_heaviest = comparison.pattern->survey().whole().heaviest;
  for (int which = 0; which < records::SUM_TOTAL; ++which) {
    records::Sum& sum = recipe.sums[which];
    const Factors factors = factors_of(which);
    const double scene_bound = plane_bound(factors.scene, 1, scene_heaviest, comparison.channels);
    double error = 0;
    if (sum.from == records::FROM_PRODUCT)
      error = noise_multiple * epsilon * pattern_norm(factors.pattern, comparison, pattern) * scene_bound;
    if (sum.from == records::FROM_SCENE_TABLE && which != records::SUM_COUNT)
      error = table_error(tiling.scene_plane) * scene_bound;
    if (sum.from == records::FROM_PATTERN_TABLE && which != records::SUM_COUNT)
      error = table_error(tiling.pattern_plane) *
              plane_bound(factors.pattern, pattern.bound, pattern_heaviest, comparison.channels);
    sum.error = static_cast<float>(error);
  }
}

}  // namespace correlate
