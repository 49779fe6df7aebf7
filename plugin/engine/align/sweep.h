#pragma once

#include "align/search.h"

namespace correlate::align {

// Tries every angle, and every scale if that is free, on thumbnails. It finds frames that overlap by half.
// The work grows with the fourth power of `fineness`, which multiplies the thumbnails' sides.
std::vector<Guess> sweep_poses(const Pair& pair, int fineness = 1);
// Whether that takes no longer than a few other searches, as it does unless one frame is far smaller.
bool sweep_is_quick(const Pair& pair);

}  // namespace correlate::align
