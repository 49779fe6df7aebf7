#include "correlate/whitening.h"

#include <Eigen/Cholesky>

namespace correlate {
namespace {

constexpr int tap_count = Whitening::side * Whitening::side;
using Taps = Eigen::Matrix<double, tap_count, 1>;
using Covariance = Eigen::Matrix<double, tap_count, tap_count>;

bool in_reach(int tap, Size reach) {
  return tap > 0 && tap % Whitening::side <= reach.width && tap / Whitening::side <= reach.height;
}

// Adds the covariance of a pixel's differences from its neighbours, scaled so that each layer has the
// same say. Returns whether the layer has enough to whiten.
bool add_covariance(const PreparedLayer& prepared, int channels, Size reach, Covariance& total) {
  constexpr int samples = 1024;
  const Layer& layer = prepared.layer();
  Covariance covariance = Covariance::Zero();
  std::array<PixelRun, Whitening::side> rows;
  int weighted = 0, varied = 0;
  for (const Point point : prepared.survey().sample(samples)) {
    bool complete = true;
    for (int dy = 0; dy <= reach.height; ++dy) {
      rows[dy].read(layer, prepared.background(), std::max(point.x - reach.width, 0),
                    std::max(point.y, reach.height) - dy, reach.width + 1);
      rows[dy].reduce(layer.colours(), channels);
      complete &= std::ranges::min(rows[dy].weights) > 0;
    }
    weighted += rows[0].weights[reach.width] > 0 ? 1 : 0;
    bool differs = false;
    for (int c = 0; complete && c < channels; ++c) {
      Taps gaps = Taps::Zero();
      for (int tap = 0; tap < tap_count; ++tap)
        if (in_reach(tap, reach))
          gaps[tap] = rows[0].values[c][reach.width] -
                      rows[tap / Whitening::side].values[c][reach.width - tap % Whitening::side];
      covariance += gaps.lazyProduct(gaps.transpose());
      differs |= gaps != Taps::Zero();
    }
    varied += differs ? 1 : 0;
  }

  if (covariance.trace() > 0) total += covariance / covariance.trace();
  return prepared.survey().whole().opaque || 10 * varied > weighted;
}

}  // namespace

std::optional<Whitening> fit_whitening(const PreparedLayer& scene, const PreparedLayer& pattern,
                                       int channels) {
  const auto reach_along = [](int a, int b) {
    return std::min(a, b) >= 2 * Whitening::side ? Whitening::side - 1 : 0;
  };
  Whitening whitening;
  whitening.reach = {reach_along(scene.layer().size.width, pattern.layer().size.width),
                     reach_along(scene.layer().size.height, pattern.layer().size.height)};
  Covariance covariance = Covariance::Zero();
  if (whitening.reach == Size{} || !add_covariance(scene, channels, whitening.reach, covariance) ||
      !add_covariance(pattern, channels, whitening.reach, covariance))
    return std::nullopt;

  // The taps that sum to 1 and leave the least energy. The ridge keeps a perfectly predictable picture
  // from being filtered down to its rounding errors.
  constexpr double ridge = 2e-5;
  const Eigen::LLT<Covariance> factors(covariance + ridge * Covariance::Identity());
  if (factors.info() != Eigen::Success) return std::nullopt;
  Taps taps;
  for (int tap = 0; tap < tap_count; ++tap) taps[tap] = in_reach(tap, whitening.reach) ? 1 : 0;
  factors.solveInPlace(taps);
  const double sum = taps.sum();
  std::ranges::transform(taps, whitening.taps.begin(),
                         [&](double tap) { return static_cast<float>(tap / sum); });
  return whitening;
}

}  // namespace correlate
