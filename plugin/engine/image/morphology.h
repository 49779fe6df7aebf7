// Masks are rasters of one channel, which is 1 inside and 0 outside.
#pragma once

#include <vector>

#include "image/filters.h"

namespace correlate {

inline Raster above(const Raster& values, float threshold = 0) {
  return combined([threshold](float value) { return value > threshold ? 1.0F : 0.0F; }, values);
}
inline Raster complement(const Raster& mask) {
  return combined([](float share) { return 1 - share; }, mask);
}

// With all that is within about `radius` pixels of it, in the same bounds.
Raster dilated(const Raster& mask, int radius);
inline Raster eroded(const Raster& mask, int radius) {
  return complement(dilated(complement(mask), radius));
}

inline double area_of(const Raster& mask) {
  return with_weights(mask, mask).total_weight();
}
// Four times its area over its outline, which is the side of a square and twice the width of a line.
double thickness_of(const Raster& mask);
// The smallest rectangle around its pixels.
Rect bounds_within(const Raster& mask);

// Its connected components. Pixels that touch at a corner are of one.
std::vector<std::vector<Point>> components_of(const Raster& mask);

}  // namespace correlate
