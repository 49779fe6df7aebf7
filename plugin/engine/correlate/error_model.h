#pragma once

#include "correlate/gauge.h"
#include "correlate/recipe.h"
#include "device/device.h"

namespace correlate {

// Fills in the bounds on rounding errors that the scoring kernel needs.
void bound_errors(const Comparison& comparison, const Tiling& tiling, int pieces, const Gauge& pattern,
                  Precision precision, const device::Capabilities& device, Recipe& recipe,
                  records::Scoring& scoring);

}  // namespace correlate
