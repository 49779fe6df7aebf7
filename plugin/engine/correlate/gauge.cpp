#include "correlate/gauge.h"

#include <cmath>

namespace correlate {
namespace {

int binary_exponent(double value) {
  return value > 0 ? std::ilogb(value) + 1 : 0;
}

}  // namespace

Gauge::Gauge(const Comparison& comparison, const PreparedLayer& layer, const Statistics& statistics, Use use)
    : counted(layer.layer().rect()), weighted(comparison.weighted_rect(layer)), reach(comparison.reach()) {
  const bool directions = comparison.takes_directions_of(layer);
  const SampleType type = directions ? SampleType::u8 : layer.layer().pixels.type;
  const int colours = layer.layer().colours();
  std::array<double, 3> deviation{};
  double magnitude = 0;
  for (int c = 0; c < 3 && statistics.count > 0; ++c) {
    const int own = c % colours;
    const double low = statistics.low[own], high = statistics.high[own];
    const double mean = std::clamp(statistics.weighted_sum[own] / statistics.weight, low, high);
    if (use == Use::centred)
      stored_centre[c] = static_cast<float>(is_integer(type) ? std::round(mean) : mean);
    if (comparison.edges) stored_centre[c] = direction_zero;
    deviation[c] = directions ? direction_unit : std::max(high - stored_centre[c], stored_centre[c] - low);
    magnitude = directions ? full_scale(type) : std::max({magnitude, high, -low});
  }
  const double widest = std::ranges::max(deviation);
  // Direct sums are wide enough to start high, which keeps small values beside a huge one from underflowing.
  const int exponent = (use == Use::direct ? 30 : 0) - binary_exponent(widest > 0 ? widest : magnitude);
  scale = std::ldexp(1.0F, std::clamp(std::min(exponent, 100 - binary_exponent(magnitude)), -126, 100));

  const bool mixed = colours > 1 && comparison.channels == 1;
  per_stored = scale * (mixed ? kernel_luminance_gain : 1);
  factor = 1 / (per_stored * full_scale(type));
  for (int c = 0; c < 3; ++c) centre[c] = stored_centre[c] / full_scale(type);
  if (mixed) centre[0] = scaled_luminance(centre[0], centre[1], centre[2]) / luminance_scale;
  bound = per_stored *
          (mixed ? scaled_luminance(deviation[0], deviation[1], deviation[2]) / luminance_scale : widest);
  if (comparison.whitening) bound *= 2;
  if (const double typical = layer.typical_range(comparison.channels); typical > 0)
    range = std::clamp(typical * per_stored, 1e-18, 1e18);
}

records::Window Gauge::window(Point origin, const Rect& area) const {
  return {.x = origin.x,
          .y = origin.y,
          .offset_x = 0,
          .offset_y = 0,
          .counted = to_box(intersection(area, counted)),
          .read = to_box(intersection(enclosure(area, area.moved(-reach.width, -reach.height)), counted)),
          .weighted = to_box(intersection(area, weighted)),
          .scale = scale,
          .centre = {stored_centre[0] * scale, stored_centre[1] * scale, stored_centre[2] * scale}};
}

records::Tile tile_record(const Comparison& comparison, const Rect& placements, const Gauge& scene,
                          const Gauge& pattern) {
  records::Tile tile{};
  tile.placements = to_box(placements);
  tile.bound = static_cast<float>(scene.bound);
  tile.scene_range = static_cast<float>(scene.range);
  tile.pattern_range = static_cast<float>(pattern.range);
  double gain = scene.factor * pattern.factor;
  if (comparison.measure == Measure::difference) {
    gain = std::max(scene.factor, pattern.factor);
    for (int c = 0; c < comparison.channels; ++c)
      gain = std::max(gain, std::abs(pattern.centre[c] - scene.centre[c]));
    tile.scene_factor = to_pair(scene.factor / gain);
    tile.pattern_factor = to_pair(pattern.factor / gain);
    for (int c = 0; c < comparison.channels; ++c)
      tile.centre_gap[c] = to_pair((pattern.centre[c] - scene.centre[c]) / gain);
  }
  if (comparison.edges)
    gain *= 255.0 * 255.0 / (direction_unit * direction_unit) * comparison.edges->score_per_product();
  tile.gain = to_pair(std::frexp(gain, &tile.gain_exponent));
  return tile;
}

records::Scoring scoring_record(const Comparison& comparison, const Rect& map) {
  static_assert(static_cast<int>(Measure::raw) == records::MEASURE_RAW &&
                static_cast<int>(Measure::difference) == records::MEASURE_DIFFERENCE &&
                static_cast<int>(Measure::phase) == records::MEASURE_PHASE &&
                static_cast<int>(Measure::edges) == records::MEASURE_EDGES);
  const auto range = [&](const PreparedLayer& layer) {
    return layer.typical_range(comparison.channels) / full_scale(layer.layer().pixels.type);
  };
  records::Scoring scoring{};
  scoring.measure = static_cast<int>(comparison.formula());
  scoring.channels = comparison.channels;
  scoring.scene_counted = to_box(comparison.scene->layer().rect());
  scoring.scene_weighted = to_box(comparison.weighted_rect(*comparison.scene));
  scoring.pattern_counted = to_box(comparison.pattern->layer().rect());
  scoring.pattern_weighted = to_box(comparison.weighted_rect(*comparison.pattern));
  scoring.least_count = to_pair(static_cast<double>(comparison.least_count) - 0.5);
  scoring.smaller_count = static_cast<float>(comparison.smaller_count);
  scoring.difference_tolerance =
      static_cast<float>(2e-3 * std::max({1.0, range(*comparison.scene), range(*comparison.pattern)}));
  if (comparison.edges) scoring.least_weight = static_cast<float>(comparison.least_edge_weight());
  scoring.map = to_box(map);
  return scoring;
}

}  // namespace correlate
