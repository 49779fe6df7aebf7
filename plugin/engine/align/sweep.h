#pragma once

#include "align/search.h"

namespace correlate::align {

// Tries every angle, and every scale if that is free, on thumbnails. It finds frames that overlap by half.
std::vector<Guess> sweep_poses(const Pair& pair);
// Whether that takes no longer than a few other searches, as it does unless one frame is far smaller.
bool sweep_is_quick(const Pair& pair);

}  // namespace correlate::align
