#include "correlate/whitening.h"

#include <Eigen/Cholesky>

#include "core/parallel.h"

namespace correlate {
namespace {

constexpr int tap_count = Whitening::side * Whitening::side;
using Taps = Eigen::Matrix<double, tap_count, 1>;
using Covariance = Eigen::Matrix<double, tap_count, tap_count>;

bool in_reach(int tap, Size reach) {
  return tap > 0 && tap % Whitening::side <= reach.width && tap / Whitening::side <= reach.height;
}

// The covariance of a pixel's differences from its neighbours, scaled so that both layers weigh the same.
// None if the layer has too little detail to whiten.
std::optional<Covariance> covariance_of(const PreparedLayer& prepared, int channels, Size reach) {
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

  if (!prepared.survey().whole().opaque && 10 * varied <= weighted) return std::nullopt;
  if (covariance.trace() > 0) return covariance / covariance.trace();
  return Covariance::Zero();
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
  if (whitening.reach == Size{}) return std::nullopt;
  std::array<std::optional<Covariance>, 2> covariances;
  parallel_for(
      2, [&](int i) { covariances[i] = covariance_of(i == 0 ? scene : pattern, channels, whitening.reach); });
  const auto& [of_scene, of_pattern] = covariances;
  if (!of_scene || !of_pattern) return std::nullopt;

  // The taps that sum to 1 and leave the least energy. The ridge keeps a perfectly predictable picture
  // from being filtered down to its rounding errors.
  constexpr double ridge = 2e-5;
  const Eigen::LLT<Covariance> factors(*of_scene + *of_pattern + ridge * Covariance::Identity());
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
