#pragma once

#include "correlate/correlator.h"
#include "geometry/transform.h"
#include "image/raster.h"

namespace correlate::registration {

// The picture band-passed and divided by its local contrast, so that exposure, vignettes and a few strong
// edges do not decide a search. It is 0 where the picture has no weight.
Raster detail_of(const Raster& picture);
// Warps a result of detail_of().
Raster warped_detail(const Raster& detail, const Transform& transform);

// Detail and its squares, prepared for the correlator.
struct Detail {
  explicit Detail(const Raster& detail);

  Raster raster;
  SharedLayer values, squares;
};

// The plain sums of products of two layers.
ScoreMap products_of(Correlator& correlator, const SharedLayer& scene, const SharedLayer& pattern,
                     const Rect& placements, const Control& control);

}  // namespace correlate::registration
