#pragma once

#include "filters/align/align_command.h"

namespace correlate::gimp {

// Returns the new layer or group, or none if too few layers could be aligned; `report` tells why.
int merge_image(const Procedure& procedure, const Call& call, EngineTask& engine, AlignReport& report);

// plug-in-correlate-merge: the same, and tells the user of layers that were left out.
Values merge_layers(const Procedure& procedure, const Call& call, EngineTask& engine);

}  // namespace correlate::gimp
