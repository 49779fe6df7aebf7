#pragma once

#include "image/raster.h"

// Both filters average the pixels that have weight, and repeat those at the edges.
namespace correlate {

// The next level of a pyramid.
Raster halved(const Raster& raster);

// A binomial blur that reaches `radius` pixels; its standard deviation is the root of half that.
// The weights stay as they are.
Raster blurred(const Raster& raster, int radius);

}  // namespace correlate
