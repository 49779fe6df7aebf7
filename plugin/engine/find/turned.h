#pragma once

#include "find/find.h"

namespace correlate::find {

// Finds turned and resized copies: roughly in a reduced scene, and then each one on its own pixels.
Findings find_turned(Correlator& correlator, const Comparison& comparison, const Options& options,
                     const Control& control);

}  // namespace correlate::find
