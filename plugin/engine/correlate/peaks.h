// Small maps of rasters, and their peaks, for searches that are refined later.
#pragma once

#include "correlate/correlator.h"
#include "correlate/score_map.h"

namespace correlate {

// It does not move the progress bar.
inline ScoreMap rough_map(Correlator& correlator, const Comparison& comparison, const Rect& placements,
                          const Control& control, Method method = Method::rough) {
  ScoreMap map(placements);
  correlator.fill(comparison, method, placements, map, {control.stop, {}});
  return map;
}

// Whether a placement has a score, and none within `reach` of it has a higher one.
inline bool is_peak(const ScoreMap& map, Point at, int reach = 1) {
  const float score = map.at(at.x, at.y);
  if (!is_scored(score)) return false;
  for (int y = at.y - reach; y <= at.y + reach; ++y)
    for (int x = at.x - reach; x <= at.x + reach; ++x)
      if (const float other = map.at(x, y); is_scored(other) && other > score) return false;
  return true;
}

// The highest peak within `area` that `allowed` takes.
std::optional<Point> highest_peak(const ScoreMap& map, const Rect& area, const auto& allowed) {
  std::optional<Point> best;
  float most = -HUGE_VALF;
  for_each_pixel(intersection(area, map.placements()), [&](Point at) {
    if (const float score = map.at(at.x, at.y); score > most && is_peak(map, at) && allowed(at))
      std::tie(best, most) = std::pair(at, score);
  });
  return best;
}

}  // namespace correlate
