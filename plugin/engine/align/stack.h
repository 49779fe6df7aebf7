#pragma once

#include "align/job.h"

namespace correlate::align {

// Lays each layer on the reference, or failing that on a neighbour that has its place already.
std::vector<Placement> align_stack(Job& job);

}  // namespace correlate::align
