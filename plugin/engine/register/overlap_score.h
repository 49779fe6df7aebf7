#pragma once

#include "core/options.h"
#include "geometry/transform.h"
#include "image/raster.h"

namespace correlate {

struct OverlapScore {
  double score = 0;
  double count = 0;  // of the pixels that have weight in both
};

// `normalized` or `difference` over all of `fixed` and what `warp` lays on it from `other`.
OverlapScore overlap_score(const Raster& fixed, const Raster& other, const Transform& warp, Measure measure);

}  // namespace correlate
