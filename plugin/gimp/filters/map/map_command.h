#pragma once

#include "host/call.h"

namespace correlate::gimp {

// plug-in-correlate-map. The image is touched only once the whole map exists.
Values correlation_map(const Procedure& procedure, const Call& call, EngineTask& engine);

}  // namespace correlate::gimp
