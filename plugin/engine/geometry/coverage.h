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
// The part of `moving` around what a transform lays on `fixed`.
inline Rect shared_part(const Rect& moving, const Rect& fixed, const Transform& transform) {
  return covered_part(moving, {fixed, transform.inverse()}).bounds;
}

// The largest upright rectangle of pixels that lies within all of them; empty if there is none.
Rect common_area(std::span<const PlacedRect> covers);

}  // namespace correlate
