#pragma once

#include "align/pose_graph.h"
#include "stitch/rig.h"

namespace correlate::stitch {

// Places the frames that the edges connect to `root`, from no guess at all. There is an overlap for each
// edge. Returns those that agree with the cameras.
std::vector<Overlap> place_cameras(Rig& rig, int root, std::vector<align::Edge> edges,
                                   std::span<const Overlap> overlaps);

}  // namespace correlate::stitch
