#pragma once

#include "host/call.h"
#include "jobs/engine_task.h"

namespace correlate::gimp {

// Does what a procedure is for, and returns its results.
Values run_command(const Procedure& procedure, Call call, EngineTask& engine);

}  // namespace correlate::gimp
