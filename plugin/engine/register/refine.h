#pragma once

#include <span>

#include "geometry/transform.h"
#include "image/raster.h"

namespace correlate {

// What may change, beside the shift.
struct Freedom {
  bool angle = false, scale = false;
  bool shading = false;  // each cell may also be lit unevenly, at the cost of what a smooth picture tells
  bool focus = false;    // one side of each cell may be more blurred than the other

  [[nodiscard]] int unknowns() const { return 2 + (angle ? 1 : 0) + (scale ? 1 : 0); }
};

// How a point moves under a unit of each unknown: two shifts, then a turn and a growth about the origin.
inline std::array<Spot, 4> small_moves_at(Spot place) {
  return {1, Spot(0, 1), Spot(0, 1) * place, place};
}

struct Refined {
  Pose pose;
  double error = 0;        // in pixels, judged by how much the cells disagree; 0 if they are too few to tell
  double correlation = 0;  // the mean over the cells, before the last step
};

// Improves a pose from `fixed` to `other` that is within a pixel or two, until its steps are shorter than
// `tolerance`. Each cell may have a brightness and contrast of its own, and counts by how well it fits.
Refined refine(const Raster& fixed, std::span<const Rect> cells, const Raster& other, const Pose& start,
               Freedom freedom, double tolerance, int most_steps = 10);

}  // namespace correlate
