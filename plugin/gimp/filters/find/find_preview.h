#pragma once

#include "filters/preview/previewer.h"

namespace correlate::gimp {

// The scene, with the matches outlined.
Previewer find_previewer(const Procedure& procedure);

}  // namespace correlate::gimp
