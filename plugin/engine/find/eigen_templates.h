#pragma once

#include "image/raster.h"

namespace correlate::find {

// The principal components of drawings that have the same weights, all 0 or 1. Each drawing, less its mean,
// is nearly a weighted sum of them. They are orthonormal, so its map of `normalized` is the same sum of
// theirs.
struct EigenTemplates {
  // As few as leave out at most the share `lost` of any drawing's variation.
  EigenTemplates(std::span<const Raster> drawings, double lost);

  std::vector<Raster> templates;
  std::vector<std::vector<double>> shares;  // for each drawing, those weights, as a vector of length 1
};

}  // namespace correlate::find
