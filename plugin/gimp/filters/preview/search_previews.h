#pragma once

#include "filters/preview/previewer.h"

namespace correlate::gimp {

// The map, with the best match outlined.
Previewer map_previewer(const Procedure& procedure);
// The scene, with the matches outlined.
Previewer find_previewer(const Procedure& procedure);

}  // namespace correlate::gimp
