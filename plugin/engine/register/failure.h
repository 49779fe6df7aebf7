#pragma once

namespace correlate::registration {

// Why a picture has no transform, from the vaguest reason to the most telling.
enum class Failure { no_match, unconnected, ambiguous, richer_motion, small_overlap, too_far, blank };

}  // namespace correlate::registration
