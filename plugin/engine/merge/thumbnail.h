#pragma once

#include "image/raster.h"
#include "merge/plan.h"

namespace correlate::merge {

// How often the canvas must be halved, `least` times at least, to have about so many pixels.
int survey_level(const Stack& stack, std::size_t pixels, int least = 0);

// A frame as it looks, on the canvas halved `level` times. It has weights, and may be empty.
Raster thumbnail(const Stack& stack, const Frame& frame, const PreparedLayer& pixels, int level);
Raster thumbnail(const Stack& stack, int index, int level, const Control& control);

// Halves a raster that is at `level` until it is at `top_level`.
Raster at_top(Raster raster, int level);

// In `area`, without weights; 0 beyond its own bounds.
Raster extended(const Raster& raster, const Rect& area);

Raster grey_of(const Raster& raster);

}  // namespace correlate::merge
