#pragma once

#include "align/alignment.h"
#include "stitch/rig.h"

namespace correlate::stitch {

// In pixels: the distance between the control points of a frame's correction.
double cell_of(const Rect& frame);

// The points of the overlap that an edge has found. There are always some.
Overlap measure_edge(align::Alignment& alignment, const align::Edge& edge);

// The points of every overlap that the rig implies and the pictures confirm, on frames that are halved
// `level` times.
std::vector<Overlap> measure_overlaps(align::Alignment& alignment, const Rig& rig, int level, Span span);

// The normalized correlation of an overlap, on reduced frames.
double score_of(align::Alignment& alignment, const Rig& rig, const Overlap& overlap);

}  // namespace correlate::stitch
