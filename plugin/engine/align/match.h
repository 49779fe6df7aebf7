#pragma once

#include "align/contest.h"

namespace correlate::align {

// The pose that registers a pair, found with no starting guess.
Verdict match(const Pair& pair, Effort effort);
// The same, if it is within a few pixels of `expected`.
Verdict match_near(const Pair& pair, const Pose& expected);

}  // namespace correlate::align
