#pragma once

#include "find/find.h"

namespace correlate::find {

// Adds the turned and resized copies to the others. They are found roughly in a reduced scene, and then each
// one on its own pixels.
Findings with_turned(Findings findings, Correlator& correlator, const Comparison& comparison,
                     const Options& options, const Control& control, Span span);

}  // namespace correlate::find
