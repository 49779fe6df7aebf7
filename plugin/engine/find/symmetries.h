#pragma once

#include "find/model.h"

namespace correlate::find {

// The turns after which the pattern looks nearly as it did, as a gear does. A reduced scene cannot tell a
// copy's true pose from these.
std::vector<Transform> near_symmetries_of(const Model& model);

}  // namespace correlate::find
