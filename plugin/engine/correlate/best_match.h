#pragma once

#include <optional>

#include "correlate/comparison.h"
#include "correlate/score_map.h"

namespace correlate {

struct Match {
  Point placement;
  double x = 0, y = 0;  // the placement, refined by at most half a pixel
  double score = 0;     // recomputed directly, but for `phase`
};

// The top of a quadratic through a peak and its neighbours, relative to the peak.
std::pair<double, double> peak_offset(const ScoreMap& map, Point peak, Measure measure);

// The best placement; of equal ones the topmost, then the leftmost. None if nothing is scored.
std::optional<Match> best_match(const Comparison& comparison, const ScoreMap& map,
                                const Control& control = {});

}  // namespace correlate
