#pragma once

#include <array>

namespace correlate {

// Weighted means and centred sums, which merge without cancellation. In stored units, but for `gap`.
struct Moments {
  double weight = 0;
  std::array<double, 3> pattern_mean{}, scene_mean{};
  double pattern_spread = 0, scene_spread = 0, covariance = 0;
  double product = 0, gap = 0;  // the sums of m P S and of m (P - S)^2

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
