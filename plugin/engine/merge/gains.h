#pragma once

#include <algorithm>
#include <array>
#include <span>
#include <vector>

#include "image/raster.h"

namespace correlate::merge {

// A factor alone would turn what a camera has burnt out grey, so highlights get a `shoulder` on top.
struct Gain {
  float factor = 1, shoulder = 0;

  // As in frames.cl.
  static float highlight(float value) {
    const float bounded = std::clamp(value, 0.0F, 1.0F), cube = bounded * bounded * bounded;
    return cube * cube;
  }
  float operator()(float value) const { return factor * value + shoulder * highlight(value); }
};

// For each piece and colour, the gain with which the overlaps agree best. The reference keeps its values.
std::vector<std::array<Gain, 3>> matching_gains(std::span<const Raster> pieces, int reference);

// Whether all overlaps hold the very same detail, as those of screenshots do, if only in part.
bool are_cut_from_one(std::span<const Raster> pieces);

}  // namespace correlate::merge
