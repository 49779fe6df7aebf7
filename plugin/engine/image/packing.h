#pragma once

#include "image/raster.h"

namespace correlate {

// Writes a raster's rows as packed samples. With an even number of `components`, the last is its weights, as
// alpha. One channel serves for three.
void pack(const Raster& raster, int components, SampleType type, std::byte* samples);

}  // namespace correlate
