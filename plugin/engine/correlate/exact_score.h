#pragma once

#include "correlate/comparison.h"

namespace correlate {

struct ExactScore {
  double score = 0;   // `normalized` stands in for `phase`
  bool copy = false;  // the layers are equal there, or to `normalized` and `phase`, equal but for tone
};

// One placement's score, summed on the host in double precision.
ExactScore exact_score(const Comparison& comparison, Point placement);

}  // namespace correlate
