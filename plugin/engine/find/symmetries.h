#pragma once

#include "find/model.h"

namespace correlate::find {

// The turns after which the pattern looks nearly as it did, as a gear does. A reduced scene cannot tell a
// copy's true pose from these. They are at most `most_angle` degrees either way.
std::vector<Transform> near_symmetries_of(const Model& model, double most_angle, const Control& control);

}  // namespace correlate::find
