#pragma once

#include "common/parameters.h"

namespace correlate::gimp {

// plug-in-correlate-map. The image is touched only once the whole map exists.
Values correlation_map(const Procedure& procedure, const Call& call);

}  // namespace correlate::gimp
