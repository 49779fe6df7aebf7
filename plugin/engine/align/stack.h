#pragma once

#include "align/alignment.h"

namespace correlate::align {

// Lays each layer on the reference, or failing that on a neighbour that has its place already.
std::vector<Placement> align_stack(Alignment& alignment);

}  // namespace correlate::align
