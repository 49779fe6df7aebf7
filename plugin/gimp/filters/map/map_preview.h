#pragma once

#include "filters/preview/previewer.h"

namespace correlate::gimp {

// The map, with its legend and the best match outlined.
Previewer map_previewer(const Procedure& procedure);

}  // namespace correlate::gimp
