#pragma once

#include <libgimp/gimp.h>

#include "common/parameters.h"

namespace correlate::gimp {

// A call's arguments. Outside scripts, GIMP fills the config with those that were last stored in it.
Values read_config(const Procedure& procedure, GimpProcedureConfig* config, RunMode mode);
void store_in_config(const Procedure& procedure, const Values& values, GimpProcedureConfig* config);

}  // namespace correlate::gimp
