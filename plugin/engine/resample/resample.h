#pragma once

#include "geometry/warp.h"
#include "image/raster.h"

namespace correlate {

// The pixels of `area`, each taken from where `warp` puts it in `source`; outside that, they have no weight.
// Pixels that fall on pixels keep their exact values.
Raster resampled(const Raster& source, const Transform& warp, const Rect& area);
// The same from as coarse a level as keeps a reduced picture from aliasing.
Raster antialiased(Raster source, Transform warp, const Rect& area);

// As `resampled`, through any mapping that is as good as affine within blocks of this side.
Raster remapped(const Raster& source, const Mapping& mapping, const Rect& area, int block = 16);

}  // namespace correlate
