#pragma once

#include <algorithm>
#include <array>
#include <cmath>

namespace correlate {

// Weighted means and centred sums, which merge without cancellation. In stored units, but for `gap`.
struct Moments {
  double weight = 0;
  std::array<double, 3> pattern_mean{}, scene_mean{};
  double pattern_spread = 0, scene_spread = 0, covariance = 0;
  double product = 0, gap = 0;  // the sums of m P S and of m (P - S)^2

  [[nodiscard]] bool both_vary() const { return pattern_spread > 0 && scene_spread > 0; }
  // The measure `normalized`, which is exactly 1 if it is within `rounding` of that.
  [[nodiscard]] double correlation(double rounding) const {
    if (!both_vary()) return 0;
    const double score = covariance / (std::sqrt(pattern_spread) * std::sqrt(scene_spread));
    return 1 - score <= rounding ? 1 : std::max(score, -1.0);
  }
  // The root mean square difference, which is 1 minus the measure `difference`.
  [[nodiscard]] double distance(int channels) const { return std::sqrt(gap / (weight * channels)); }

  void merge(const Moments& other) {
    if (other.weight == 0) return;
    const double share = other.weight / (weight + other.weight), pull = weight * share;
    for (int c = 0; c < 3; ++c) {
      const double p = other.pattern_mean[c] - pattern_mean[c], s = other.scene_mean[c] - scene_mean[c];
      pattern_spread += pull * p * p;
      scene_spread += pull * s * s;
      covariance += pull * p * s;
      pattern_mean[c] += share * p;
      scene_mean[c] += share * s;
    }
    weight += other.weight;
    pattern_spread += other.pattern_spread;
    scene_spread += other.scene_spread;
    covariance += other.covariance;
    product += other.product;
    gap += other.gap;
  }
};

}  // namespace correlate
