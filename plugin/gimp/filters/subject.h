#pragma once

#include "host/call.h"

namespace correlate::gimp {

// Says what a call would work on, since the active layer and the selection decide that unseen.
// Empty for a call that would be refused.
std::string subject_of(const Procedure& procedure, const Call& call);

}  // namespace correlate::gimp
