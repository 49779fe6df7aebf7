#include "correlate/whitening.h"

#include <numeric>

#include "core/linear_system.h"

namespace correlate {
namespace {

constexpr int tap_count = Whitening::side * Whitening::side;
using Vector = std::array<double, tap_count>;

bool in_reach(int tap, Size reach) {
  return tap > 0 && tap % Whitening::side <= reach.width && tap / Whitening::side <= reach.height;
}

// Adds the covariance of a pixel's differences from its neighbours, scaled so that each layer has the
// same say. Returns whether the layer has enough to whiten.
bool add_covariance(const PreparedLayer& prepared, int channels, Size reach, LinearSystem& total) {
  constexpr int samples = 1024;
  const Layer& layer = prepared.layer();
  std::array<Vector, tap_count> covariance{};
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
      Vector gaps{};
      for (int tap = 0; tap < tap_count; ++tap)
        if (in_reach(tap, reach))
          gaps[tap] = rows[0].values[c][reach.width] -
                      rows[tap / Whitening::side].values[c][reach.width - tap % Whitening::side];
      for (int i = 0; i < tap_count; ++i)
        for (int j = 0; j < tap_count; ++j) covariance[i][j] += gaps[i] * gaps[j];
      differs |= gaps != Vector{};
    }
    varied += differs ? 1 : 0;
  }

  double trace = 0;
  for (int i = 0; i < tap_count; ++i) trace += covariance[i][i];
  for (int i = 0; trace > 0 && i < tap_count; ++i)
    for (int j = 0; j < tap_count; ++j) total.at(i, j) += covariance[i][j] / trace;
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
  LinearSystem covariance(tap_count);
  if (whitening.reach == Size{} || !add_covariance(scene, channels, whitening.reach, covariance) ||
      !add_covariance(pattern, channels, whitening.reach, covariance))
    return std::nullopt;

  // The taps that sum to 1 and leave the least energy. The ridge keeps a perfectly predictable picture
  // from being filtered down to its rounding errors.
  constexpr double ridge = 2e-5;
  for (int tap = 0; tap < tap_count; ++tap) {
    covariance.at(tap, tap) += ridge;
    covariance.right[tap] = in_reach(tap, whitening.reach) ? 1 : 0;
  }
  const std::optional<std::vector<double>> solved = solve(covariance);
  if (!solved) return std::nullopt;
  const std::vector<double>& taps = *solved;
  const double sum = std::accumulate(taps.begin(), taps.end(), 0.0);
  std::ranges::transform(taps, whitening.taps.begin(),
                         [&](double tap) { return static_cast<float>(tap / sum); });
  return whitening;
}

}  // namespace correlate
