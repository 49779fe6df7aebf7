#pragma once

#include "image/raster.h"

namespace correlate::blend {

// `one` less `other`, which have the same bounds, with `weights`.
Raster differences(const Raster& one, const Raster& other, const Raster& weights);

// For each pixel, the mean distance of the two pictures' channels.
Raster distances(const Raster& one, const Raster& other);

// The usual size of the first channel's values, where they have weight: the median of a sample.
float usual_value(const Raster& values, const Raster& weights);

// A smooth field that follows weighted differences and spans the gaps between them, so that adding it to one
// picture makes it continue the other, as in seamless cloning. Differences that stand out are of other things
// and not of the light, so they count for little, and where all do the field is 0.
// `usual` is their usual size.
Raster membrane(const Raster& differences, float usual);

// That size as they have it, for the mean of the channels.
float usual_size(const Raster& differences);

}  // namespace correlate::blend
