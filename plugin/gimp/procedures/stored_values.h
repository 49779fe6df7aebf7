#pragma once

#include <glib.h>

#include "procedures/parameters.h"

namespace correlate::gimp {

// Arguments in a key file, in a group that is named after their procedure.
void store_values(GKeyFile* file, const char* procedure, const Values& values);
// Those that it lacks have their defaults.
Values load_values(GKeyFile* file, const Procedure& procedure);

}  // namespace correlate::gimp
