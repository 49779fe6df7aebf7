#pragma once

#include "command/command_line.h"

namespace correlate::command {

// Puts a folder's pictures in its place among the names, in natural order. Hidden files, folders within it
// and the request's own outputs are left out. One without pictures stays, and gets its error.
void expand_folders(Request& request);

}  // namespace correlate::command
