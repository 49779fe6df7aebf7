#pragma once

#include "command_line.h"

namespace correlate::batch {

// Makes the output folder, and names the outputs so that none is an input or another output.
void plan_outputs(Request& request);
// Removes what a GIMP that was stopped has left half written.
void remove_drafts(const Request& request);

}  // namespace correlate::batch
