#pragma once

#include <array>
#include <span>
#include <vector>

#include "image/raster.h"

namespace correlate::merge {

// For each piece and colour, the factor with which the overlaps agree best. The reference's are 1.
std::vector<std::array<float, 3>> matching_gains(std::span<const Raster> pieces, int reference);

// Whether all overlaps hold the very same detail, as those of screenshots do, if only in part.
bool are_cut_from_one(std::span<const Raster> pieces);

}  // namespace correlate::merge
