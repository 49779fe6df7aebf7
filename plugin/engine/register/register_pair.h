#pragma once

#include "register/rivals.h"

namespace correlate::registration {

// Finds the transform from the moving frame to the fixed one.
Outcome register_pair(const FramePair& pair, Effort effort);
// Only refines and verifies a transform that is known to within a few pixels.
Outcome register_near(const FramePair& pair, const Transform& expected);
// For a pair that found no match: tries again without limits and in the richest model, and tells which
// constraint was in the way.
Failure diagnose(const FramePair& pair);

}  // namespace correlate::registration
