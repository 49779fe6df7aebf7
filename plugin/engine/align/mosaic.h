#pragma once

#include "align/alignment.h"

namespace correlate::align {

// Finds which layers overlap, and solves for all their places at once.
std::vector<Placement> align_mosaic(Alignment& alignment);

}  // namespace correlate::align
