#pragma once

#include <vector>

#include "align/align.h"
#include "register/rivals.h"

namespace correlate::align {

// Two pieces, and the transform that was measured from the second to the first.
struct Edge {
  int fixed, moving;
  registration::Registration measured;
};

struct PoseGraph {
  std::vector<std::optional<Transform>> poses;  // onto the reference; none for a piece that no edges lead to
  std::vector<Edge> edges;                      // those that agree with the poses, the strongest first
  Plane plane = Plane::fits;
};

// Places the pieces along the spanning tree that the most edges are consistent with, and drops the other
// edges.
PoseGraph consistent_graph(const std::vector<Rect>& pieces, int reference, std::vector<Edge> edges);

// The share of the smaller piece that the two have in common.
double overlap_between(const Rect& a, const Transform& a_pose, const Rect& b, const Transform& b_pose);

}  // namespace correlate::align
