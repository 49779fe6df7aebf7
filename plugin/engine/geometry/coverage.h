#pragma once

#include <span>

#include "geometry/transform.h"

namespace correlate {

struct PlacedRect {
  Rect rect;
  Transform transform;
};

// The part of a rectangle that another covers.
struct Covered {
  Rect bounds;
  double area = 0;
};
Covered covered_part(const Rect& rect, const PlacedRect& cover);

// The largest upright rectangle of pixels that lies within all of them; empty if there is none.
Rect common_area(std::span<const PlacedRect> covers);

}  // namespace correlate
