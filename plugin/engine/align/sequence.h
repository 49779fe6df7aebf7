#pragma once

#include "align/alignment.h"

namespace correlate::align {

// Frames of one view in which each is most like its neighbours, as in a bracket or a focus stack.
std::vector<Placement> align_sequence(Alignment& alignment);

}  // namespace correlate::align
