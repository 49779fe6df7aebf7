#pragma once

#include "core/control.h"
#include "image/raster.h"

namespace correlate::retouch {

// The tile of this size that a picture makes if what it has beyond that is joined to its top and its left, as
// in Kwatra et al., Graphcut Textures. The picture begins at 0, has no weights, and is changed.
Raster wrapped_around(const Raster& picture, Size size, const Control& control);

}  // namespace correlate::retouch
