#pragma once

#include "geometry/transform.h"
#include "image/raster.h"

namespace correlate::align {

// What searches compare: a picture's fine detail, at about the same contrast everywhere, so that exposure,
// vignettes and one bright thing do not matter. It is 0 where the picture has no weight.
Raster detail_of(const Raster& picture);

// Such detail under a pose, in the rectangle around it.
Raster posed_detail(const Raster& detail, const Pose& pose);

// Detail, ready for the correlator.
struct Detail {
  explicit Detail(const Raster& detail);

  Raster raster;
  SharedLayer values, squares;
};

}  // namespace correlate::align
