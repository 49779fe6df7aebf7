#pragma once

#include "align/job.h"

namespace correlate::align {

// Finds which layers overlap, and solves for all their places at once.
std::vector<Placement> align_mosaic(Job& job);

}  // namespace correlate::align
