#pragma once

#include "host/engine_task.h"
#include "worker/reporter.h"

namespace correlate::gimp {

// Aligns the files as the layers of one image, the first lowest.
void align_files(const Order& order, const Reporter& reporter, EngineTask& engine);

}  // namespace correlate::gimp
