#pragma once

#include "command_line.h"

namespace correlate::batch {

// Makes the folders, and refuses to replace an input.
void prepare_outputs(Request& request);
// Removes what a GIMP that was stopped has left half written.
void remove_drafts(const Request& request);

}  // namespace correlate::batch
