#pragma once

#include "align/alignment.h"

namespace correlate::align {

// Registers each layer to the reference or, failing that, to a neighbour that is already placed.
std::vector<Placement> align_stack(Alignment& alignment);

}  // namespace correlate::align
