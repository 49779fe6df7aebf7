#pragma once

#include <optional>
#include <vector>

#include "align/match.h"

namespace correlate::align {

// A measured link, whose pose takes piece `moving` onto piece `fixed`.
struct Edge {
  int fixed, moving;
  Link link;
};

struct Layout {
  std::vector<std::optional<Pose>> poses;  // onto the reference; none for a piece with no path to it
  std::vector<Edge> edges;                 // those that were believed
};

// The poses that best fit all the edges that agree with each other. The others are outvoted.
Layout solve_layout(const std::vector<Rect>& pieces, int reference, std::vector<Edge> edges, Freedom freedom);

// The share of the smaller of two posed rectangles that their bounds have in common.
double bounds_overlap(const Rect& a, const Pose& a_pose, const Rect& b, const Pose& b_pose);

}  // namespace correlate::align
