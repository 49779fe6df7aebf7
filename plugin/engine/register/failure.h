#pragma once

namespace correlate::registration {

// Why a picture has no transform, from the least to the most specific reason. Of several, the last is
// reported.
enum class Failure { no_match, unconnected, ambiguous, richer_motion, small_overlap, too_far, blank };

}  // namespace correlate::registration
