#pragma once

#include <map>

#include "find/leads.h"

namespace correlate::find {

struct CoarseSearch {
  std::unique_ptr<Leads> leads;
  std::map<int, Raster> scene_levels;
};

// Correlates a reduced scene with the pattern at every step of angle and scale.
CoarseSearch search_coarsely(Correlator& correlator, const Comparison& comparison, const Model& model,
                             double gain, const Options& options, const Control& control, Span span);

}  // namespace correlate::find
