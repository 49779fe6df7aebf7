#pragma once

#include "register/rivals.h"

namespace correlate::registration {

// Finds the transform from the moving frame to the fixed one.
Outcome register_pair(const FramePair& pair, Effort effort);
// The same where it is known to within a few pixels.
Outcome register_near(const FramePair& pair, const Transform& expected);
// For a pair that found no match: what stood in the way, if looser constraints find one.
Failure diagnose(const FramePair& pair);

}  // namespace correlate::registration
