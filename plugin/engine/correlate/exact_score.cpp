#include "correlate/exact_score.h"

#include <cmath>
#include <numeric>

#include "core/parallel.h"
#include "geometry/transform.h"
#include "image/moments.h"

namespace correlate {
namespace {

Moments moments_of(PixelRun& pattern, const PixelRun& scene, int channels, double pattern_unit,
                   double scene_unit) {
  Moments run;
  std::vector<double>& m = pattern.weights;
  for (std::size_t i = 0; i < m.size(); ++i) run.weight += m[i] *= scene.weights[i];
  if (run.weight == 0) return run;
  // Values are summed relative to one of the run's own, so that a flat run has a variance of exactly 0.
  const auto anchor = std::ranges::find_if(m, [](double weight) { return weight > 0; }) - m.begin();
  for (int c = 0; c < channels; ++c) {
    const std::vector<double>&p = pattern.values[c], &s = scene.values[c];
    double p_sum = 0, s_sum = 0;
    for (std::size_t i = 0; i < m.size(); ++i) {
      p_sum += m[i] * (p[i] - p[anchor]);
      s_sum += m[i] * (s[i] - s[anchor]);
      const double gap = p[i] * pattern_unit - s[i] * scene_unit;
      run.gap += m[i] * gap * gap;
      run.product += m[i] * p[i] * s[i];
    }
    const double p_mean = p[anchor] + p_sum / run.weight, s_mean = s[anchor] + s_sum / run.weight;
    for (std::size_t i = 0; i < m.size(); ++i) {
      run.pattern_spread += m[i] * (p[i] - p_mean) * (p[i] - p_mean);
      run.scene_spread += m[i] * (s[i] - s_mean) * (s[i] - s_mean);
      run.covariance += m[i] * (p[i] - p_mean) * (s[i] - s_mean);
    }
    run.pattern_mean[c] = p_mean;
    run.scene_mean[c] = s_mean;
  }
  return run;
}

// The pixels of the scene that the pattern lies on.
Rect shared_at(const Comparison& comparison, Point placement) {
  return intersection(comparison.scene->layer().rect(),
                      comparison.pattern->layer().rect().moved(placement.x, placement.y));
}

Moments moments_at(const Comparison& comparison, Point placement, double pattern_unit, double scene_unit) {
  const Layer &scene = comparison.scene->layer(), &pattern = comparison.pattern->layer();
  const std::vector<Rect> blocks = cut(shared_at(comparison, placement), {1024, 128});
  std::vector<Moments> parts(blocks.size());
  parallel_for(static_cast<int>(blocks.size()), [&](int index) {
    const Rect& block = blocks[index];
    PixelRun scene_run, pattern_run;
    for (int y = block.y; y < block.bottom(); ++y) {
      scene_run.read(scene, comparison.scene->background(), block.x, y, block.width);
      pattern_run.read(pattern, comparison.pattern->background(), block.x - placement.x, y - placement.y,
                       block.width);
      scene_run.reduce(scene.colours(), comparison.channels);
      pattern_run.reduce(pattern.colours(), comparison.channels);
      parts[index].merge(moments_of(pattern_run, scene_run, comparison.channels, pattern_unit, scene_unit));
    }
  });
  Moments total;
  for (const Moments& part : parts) total.merge(part);
  return total;
}

// How far below 1 a copy with another brightness or contrast can score, only because its pixels were rounded
// to floats.
double rounding_loss(SampleType type, const std::array<double, 3>& mean, double weight, double spread) {
  if (is_integer(type)) return 0;
  const double energy = spread + weight * (mean[0] * mean[0] + mean[1] * mean[1] + mean[2] * mean[2]);
  return 0x1p-47 * energy / spread;
}

double normalized(const Comparison& comparison, const Moments& sums) {
  if (!sums.both_vary()) return 0;
  constexpr double summation_loss = 1e-13, most_forgiven = 1e-7;
  const double loss =
      summation_loss +
      rounding_loss(comparison.pattern->layer().pixels.type, sums.pattern_mean, sums.weight,
                    sums.pattern_spread) +
      rounding_loss(comparison.scene->layer().pixels.type, sums.scene_mean, sums.weight, sums.scene_spread);
  return sums.correlation(std::min(loss, most_forgiven));
}

double edge_agreement(const Comparison& comparison, const Comparison::Edges& edges, Point placement) {
  const std::vector<Rect> blocks = cut(shared_at(comparison, placement), {512, 30});
  // Their real and imaginary parts are the sums of the products and of the weights.
  std::vector<Spot> parts(blocks.size());
  parallel_for(static_cast<int>(blocks.size()), [&](int index) {
    const Rect& block = blocks[index];
    const Raster scene = scene_directions(
        read_raster(*comparison.scene, block.grown(1), edges.channels, 0, edges.scene_gain), block);
    const Raster pattern = stored_directions(*comparison.pattern, block.moved(-placement.x, -placement.y))
                               .moved(placement.x, placement.y)
                               .weighted_by(scene);
    parts[index] = pattern.total_weight() * Spot(mean_product(pattern, scene), 1);
  });
  const Spot sums = std::accumulate(parts.begin(), parts.end(), Spot());
  const double score =
      sums.real() * edges.score_per_product() / std::max(sums.imag(), comparison.least_edge_weight());
  // The pattern's outermost pixels have no direction, and the sums are rounded.
  return score > 0.999 ? 1 : std::max(score, -1.0);
}

}  // namespace

ExactScore exact_score(const Comparison& comparison, Point placement) {
  if (comparison.edges) {
    const double score = edge_agreement(comparison, *comparison.edges, placement);
    return {score, score == 1};
  }
  const double pattern_unit = 1 / full_scale(comparison.pattern->layer().pixels.type);
  const double scene_unit = 1 / full_scale(comparison.scene->layer().pixels.type);
  const Moments sums = moments_at(comparison, placement, pattern_unit, scene_unit);
  if (sums.weight == 0) return {};
  if (comparison.measure != Measure::raw && comparison.measure != Measure::difference) {
    const double score = normalized(comparison, sums);
    return {score, score == 1};
  }
  // The same value can round differently in layers of different precision.
  const double distance = sums.distance(comparison.channels);
  const bool copy = distance < 1e-15;
  if (comparison.measure == Measure::raw) return {sums.product * pattern_unit * scene_unit, copy};
  return {copy ? 1 : 1 - distance, copy};
}

}  // namespace correlate
