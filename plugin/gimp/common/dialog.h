#pragma once

#include "common/parameters.h"

namespace correlate::gimp {

// Lets the user edit a procedure's arguments, and throws if they cancel. libgimpui must be initialised.
Values ask_for_arguments(const Procedure& procedure, const Values& initial);

}  // namespace correlate::gimp
