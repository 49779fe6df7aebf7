#pragma once

#include "find/pose_search.h"

namespace correlate::find {

// Follows leads for `edges`. The background may be anything, so this climbs the score itself instead of
// aligning pixel values.
Follow edge_tracker(const Comparison& comparison, const Model& model, const Options& options,
                    const CoarseSearch& coarse);

}  // namespace correlate::find
