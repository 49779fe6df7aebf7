#pragma once

#include <libgimp/gimp.h>

#include "host/call.h"

namespace correlate::gimp {

// A call's arguments. Outside scripts, GIMP fills the config with those that were last stored in it.
Values read_config(const Procedure& procedure, GimpProcedureConfig* config, RunMode mode);
bool has_stored_settings(GimpProcedureConfig* config);
Value read_property(GimpProcedureConfig* config, const Parameter& parameter);
// GIMP saves no layers with a config, so these two store the arguments between them.
void write_settings(const Procedure& procedure, const Values& values, GimpProcedureConfig* config);
void remember_items(const Procedure& procedure, const Values& values);

}  // namespace correlate::gimp
