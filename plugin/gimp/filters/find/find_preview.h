#pragma once

#include "filters/preview/previewer.h"

namespace correlate::gimp {

// The scene, with the matches and the near misses outlined and scored. For Replace, the matches are
// retouched.
Previewer find_previewer(const Procedure& procedure);

}  // namespace correlate::gimp
