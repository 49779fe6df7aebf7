#pragma once

#include "geometry/transform.h"
#include "image/raster.h"

namespace correlate {

// The pixels of `area`, each taken from where `pose` puts it in `source`; outside that, they have no weight.
// Pixels that fall on pixels keep their exact values.
Raster resampled(const Raster& source, const Pose& pose, const Rect& area);

}  // namespace correlate
