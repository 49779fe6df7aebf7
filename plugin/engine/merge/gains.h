#pragma once

#include <algorithm>
#include <array>
#include <span>
#include <vector>

#include "image/raster.h"

namespace correlate::merge {

// A correction of brightness. A factor under 1 would turn clipped highlights grey, so `shoulder` times the
// sixth power of the value is added.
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

// Whether the pieces are cut from one picture, as screenshots are: in every overlap, a fair part of the
// pixels is exactly equal.
bool are_cut_from_one(std::span<const Raster> pieces);

}  // namespace correlate::merge
