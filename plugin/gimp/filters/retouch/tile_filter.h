#pragma once

#include "filters/preview/previewer.h"
#include "jobs/engine_task.h"

namespace correlate::gimp {

// plug-in-correlate-tile.
Values tile_from_layer(const Procedure& procedure, const Call& call, EngineTask& engine);
// The tile, three by three.
Previewer tile_previewer(const Procedure& procedure);

}  // namespace correlate::gimp
