#pragma once

#include <map>

#include "find/model.h"

namespace correlate::find {

// A pose that is good to about a pixel of `level`, with its score there.
struct Lead {
  Found found;
  int level;
};

struct CoarseSearch {
  std::vector<Lead> leads;  // the best first
  std::map<int, Raster> scene_levels;
};

// Correlates a reduced scene with the pattern at every step of angle and scale.
CoarseSearch search_coarsely(Correlator& correlator, const Comparison& comparison, const Model& model,
                             double gain, const Options& options, const Control& control, Span span);

}  // namespace correlate::find
