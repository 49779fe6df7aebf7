#pragma once

#include "host/engine_task.h"
#include "procedures/parameters.h"

namespace correlate::gimp {

// Does what a procedure is for, and returns its results.
Values run_command(const Procedure& procedure, Call call, EngineTask& engine);

}  // namespace correlate::gimp
