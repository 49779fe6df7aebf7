#pragma once

#include "host/call.h"

namespace correlate::gimp {

// The arguments last confirmed in the dialog. GIMP 2.10 keeps them until it exits.
Values recall_arguments(const Procedure& procedure, RunMode mode);
void remember_arguments(const Procedure& procedure, const Values& values);

}  // namespace correlate::gimp
