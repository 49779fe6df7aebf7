#pragma once

#include "geometry/transform.h"
#include "image/raster.h"

namespace correlate {

struct PosedScore {
  double score = 0;
  double count = 0;  // of the pixels that have weight in both
};

// `normalized` or `difference` over all of `fixed` and what `pose` lays on it from `other`.
PosedScore posed_score(const Raster& fixed, const Raster& other, const Pose& pose, Measure measure);

}  // namespace correlate
