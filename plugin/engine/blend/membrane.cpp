#include "blend/membrane.h"

#include "core/quantile.h"
#include "image/filters.h"

namespace correlate::blend {
namespace {

// A difference of so many times the usual size has a quarter of its weight.
constexpr float outlier_ratio = 4;
// An outlier counts as a difference of 0 with this weight.
constexpr float pull_to_zero = 0.02F;

Raster sizes_of(const Raster& differences) {
  return distances(differences, zeros(differences.bounds(), differences.channels()));
}

}  // namespace

Raster differences(const Raster& one, const Raster& other, const Raster& weights) {
  const Raster result = with_weights(one, weights);
  update(
      result, [](float& value, float less, float weight) { value = weight > 0 ? value - less : 0; }, other,
      weights);
  return result;
}

Raster distances(const Raster& one, const Raster& other) {
  const Raster result = zeros(one.bounds());
  const float share = 1.0F / static_cast<float>(one.channels());
  for (int c = 0; c < one.channels(); ++c)
    update(
        result, [share](float& sum, float a, float b) { sum += share * std::abs(a - b); }, one.plane(c),
        other.plane(c));
  return result;
}

float usual_value(const Raster& values, const Raster& weights) {
  constexpr std::size_t most_samples = 1000;
  std::vector<std::pair<double, double>> sample;
  for (int i = 0; std::cmp_less(i, std::min(values.bounds().area() / 2 + 1, most_samples)); ++i) {
    const Point at = scattered_in(values.bounds(), i);
    if (const float weight = *weights.at(0, at.x, at.y); weight > 0)
      sample.emplace_back(*values.at(0, at.x, at.y), weight);
  }
  return static_cast<float>(weighted_quantile(sample, 0.5));
}

float usual_size(const Raster& differences) {
  return usual_value(sizes_of(differences), weights_of(differences));
}

Raster membrane(const Raster& differences, float usual) {
  const Raster trust = combined(
      [tolerance = outlier_ratio * usual + 1e-20F](float size) {
        const float ratio = std::min(size / tolerance, 1e4F), share = 1 / (1 + ratio * ratio);
        return share * share;
      },
      sizes_of(differences));
  const Raster drawn = with_weights(
      differences,
      premultiplied(combined([](float share) { return share + pull_to_zero; }, trust), differences));
  update(
      drawn, [](float& value, float share) { value *= share * (1 + pull_to_zero) / (share + pull_to_zero); },
      trust);
  return blurred(filled_in(blurred(drawn, 2)), 2);
}

}  // namespace correlate::blend
