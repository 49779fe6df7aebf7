#pragma once

#include "host/engine_task.h"
#include "worker/reporter.h"

namespace correlate::gimp {

// Merges the files into the one that the order saves.
void merge_files(const Order& order, const Reporter& reporter, EngineTask& engine);

}  // namespace correlate::gimp
