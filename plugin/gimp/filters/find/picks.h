#pragma once

#include <span>

#include "find/find.h"
#include "host/call.h"

namespace correlate::gimp {

// The matches, with those that the user has taken in and without those taken out; the best first. All poses
// lay `pattern` on the canvas.
std::vector<find::Found> with_picks(std::vector<find::Found> matches, std::span<const Pick> picks,
                                    const Rect& pattern);

// Whether two poses are one copy, as searches with different thresholds may place it.
bool is_same_copy(const Transform& one, const Transform& other, const Rect& pattern);

}  // namespace correlate::gimp
