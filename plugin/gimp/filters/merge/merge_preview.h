#pragma once

#include "filters/preview/previewer.h"

namespace correlate::gimp {

// The merge of reduced layers, and from close up, of the layers themselves.
Previewer merge_previewer(const Procedure& procedure, Errands& errands);

}  // namespace correlate::gimp
