#pragma once

#include "align/contest.h"

namespace correlate::align {

// For skies, and other pictures of a few bright spots. There nearly all pixels are noise, so their slopes
// do not agree; but the spots' places do.
Verdict match_stars(const Pair& pair);
// Whether both frames are skies, and few of their stars meet under this pose.
bool stars_refute(const Pair& pair, const Pose& pose);

}  // namespace correlate::align
