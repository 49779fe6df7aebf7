#pragma once

#include "find/pose_search.h"

namespace correlate::find {

// For `edges`. The ground may be anything, so it steers by the score itself.
Follow edge_tracker(const Comparison& comparison, const Model& model, const Options& options,
                    const CoarseSearch& coarse);

}  // namespace correlate::find
