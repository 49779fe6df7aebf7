#pragma once

#include "host/call.h"

namespace correlate::gimp {

// plug-in-correlate-find. The image is touched only once every match is known.
Values find_in_layer(const Procedure& procedure, const Call& call, EngineTask& engine);

}  // namespace correlate::gimp
