#pragma once

#include "host/engine_task.h"

namespace correlate::gimp {

// The plug-in's half of the gimp-correlate command. One process takes all the files, so OpenCL starts once.
void work_through_order(EngineTask& engine);

}  // namespace correlate::gimp
