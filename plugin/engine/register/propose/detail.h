#pragma once

#include "correlate/correlator.h"
#include "geometry/transform.h"
#include "image/raster.h"

namespace correlate::registration {

// A picture's finer detail over its local contrast, so that exposure, vignettes and a few strong edges do
// not decide a search. It is 0 where the picture has no weight.
Raster detail_of(const Raster& picture);
// Detail as a transform lays it down.
Raster warped_detail(const Raster& detail, const Transform& transform);

// Ready for the correlator.
struct Detail {
  explicit Detail(const Raster& detail);

  Raster raster;
  SharedLayer values, squares;
};

// The plain sums of products of two layers.
ScoreMap products_of(Correlator& correlator, const SharedLayer& scene, const SharedLayer& pattern,
                     const Rect& placements, const Control& control);

}  // namespace correlate::registration
