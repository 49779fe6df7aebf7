#pragma once

#include "align/pair_search.h"

namespace correlate::align {

// Finds which layers overlap, and solves for all their places at once.
std::vector<Placement> align_mosaic(Alignment& alignment);
// The same once the pairs have been ranked.
std::vector<Placement> align_ranked(Alignment& alignment, PairSearch search);

}  // namespace correlate::align
