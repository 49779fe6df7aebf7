#pragma once

#include <span>

#include "correlate/job.h"

namespace correlate {

// The nominal nanoseconds that score_directly takes for `placements`.
double direct_cost(const Comparison& comparison, const Rect& placements);

// Scores `regions` by plain sums in wide precision.
std::vector<ScoredTile> score_directly(const Job& job, std::span<const Rect> regions, Span span);

}  // namespace correlate
