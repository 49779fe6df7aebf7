#pragma once

#include <span>
#include <vector>

#include "geometry/transform.h"
#include "image/raster.h"

namespace correlate::find {

// How much of each pixel a pattern covers: its alpha, mask and selection.
class Shape {
 public:
  explicit Shape(const Layer& pattern);

  // Of the pixels that a copy touches.
  [[nodiscard]] Rect bounds_at(const Transform& pose) const;
  // The most that any copy covers of each pixel of `area`.
  [[nodiscard]] Raster drawn(std::span<const Transform> poses, const Rect& area) const;
  // The corners of one closed line around it, clockwise. Holes are left out, and several parts get their
  // hull.
  [[nodiscard]] std::vector<Spot> outline() const;

 private:
  Raster cover_;  // with an empty rim
  float most_ = 0;
};

}  // namespace correlate::find
