#pragma once

#include "filters/inputs.h"
#include "jobs/replace.h"

namespace correlate::gimp {

// Refuses a call that Replace cannot serve.
Replacement read_replacement(const Procedure& procedure, const Call& call, const Roles& roles,
                             const RowsMoved& moved);

// plug-in-correlate-replace. Its preview is Find's.
Values replace_in_layer(const Procedure& procedure, const Call& call, EngineTask& engine);

}  // namespace correlate::gimp
