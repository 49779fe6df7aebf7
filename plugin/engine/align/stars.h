#pragma once

#include <vector>

#include "geometry/transform.h"
#include "image/raster.h"

namespace correlate::align {

// A small bright spot.
struct Star {
  Spot place;
  double variance = 0;  // of its place, roughly
  bool narrow = false;  // as a hot pixel is
};

// The brightest first. None unless most of what stands out from the picture's noise is such spots.
std::vector<Star> stars_of(const Raster& picture);

}  // namespace correlate::align
