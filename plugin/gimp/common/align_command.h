#pragma once

#include "common/parameters.h"

namespace correlate::gimp {

// plug-in-correlate-align. The image is touched only once every layer's place is known. Beside the
// procedure's results, it returns the `reasons` for those skipped.
Values align_by_content(const Procedure& procedure, const Call& call, EngineTask& engine);

}  // namespace correlate::gimp
