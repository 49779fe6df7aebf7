#pragma once

#include "align/pose_graph.h"

namespace correlate::align {

// Fits all poses but the reference's to the edges by least squares, in the richest model that any edge has.
// Where that would enlarge far pieces without bound, they get similarities.
void adjust_globally(PoseGraph& graph, const std::vector<Rect>& pieces, int reference);

}  // namespace correlate::align
