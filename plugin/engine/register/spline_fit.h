#pragma once

#include <span>

#include "geometry/displacement_field.h"
#include "register/fit.h"

namespace correlate::registration {

// What is expected of the control points, as standard deviations in pixels.
struct Stiffness {
  // Their second difference. Larger ones are penalised linearly and not quadratically, so that the field can
  // jump at a depth edge.
  double bend = 0.6;
  // Their first difference and size. Far from any correspondence, the field fades over about size / slope
  // cells.
  double slope = 10, size = 300;
};

// Fits a field to correspondences, so that `fixed` plus its displacement is `moving`. Outliers count for next
// to nothing, and between the correspondences it bends as little as it can. `pixel` is the size of the pixels
// on which they were measured.
void fit_spline(DisplacementField& field, std::span<const Correspondence> correspondences, double pixel,
                const Stiffness& stiffness = {});

}  // namespace correlate::registration
