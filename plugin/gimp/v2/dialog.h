#pragma once

#include "host/call.h"

namespace correlate::gimp {

// Lets the user edit a call's arguments, and throws if they cancel.
Call ask_for_arguments(const Procedure& procedure, const Call& call, EngineTask& engine);

}  // namespace correlate::gimp
