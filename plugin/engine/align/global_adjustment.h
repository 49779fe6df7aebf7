#pragma once

#include "align/pose_graph.h"

namespace correlate::align {

// Moves all pieces but the reference so that the edges are met as well as they can be, in the richest model
// that any edge needed. Where that would enlarge far pieces without bound, they keep nearer to their shape.
void adjust_globally(PoseGraph& graph, const std::vector<Rect>& pieces, int reference);

}  // namespace correlate::align
