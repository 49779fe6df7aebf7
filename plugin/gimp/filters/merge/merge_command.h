#pragma once

#include "host/call.h"

namespace correlate::gimp {

// plug-in-correlate-merge and plug-in-correlate-stitch. The image is touched only once all the new pixels
// exist.
Values merge_in_image(const Procedure& procedure, const Call& call, EngineTask& engine);

}  // namespace correlate::gimp
