#pragma once

#include <filesystem>

#include "command_line.h"

namespace correlate::batch {

// With its links followed, as far as it exists.
std::filesystem::path resolved(const std::filesystem::path& path);
// Makes the output folder, and names the outputs so that none is an input or another output.
void plan_outputs(Request& request);
// Removes what a GIMP that was stopped has left half written.
void remove_drafts(const Request& request);

}  // namespace correlate::batch
