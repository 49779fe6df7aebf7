#pragma once

#include "align/pair_search.h"
#include "stitch/rig.h"

namespace correlate::stitch {

// Finds just enough pairs to tell roughly where each frame looks. The other overlaps follow from the cameras.
class Links {
 public:
  Links(align::Alignment& alignment, align::PairSearch ranked)
      : search(std::move(ranked)), alignment_(alignment) {}

  // Whether the likeliest pairs differ by a perspective, as those of a turning camera do.
  bool show_perspective();
  // Connects the frames, and closes the loops that their keypoints suggest.
  void connect(Span span);
  // Tries the frames that the rig puts near each other, but only by way of many others. Returns whether any
  // overlap.
  bool close_loops(const Rig& rig);

  align::PairSearch search;

 private:
  // With `finished`, the transform is refined to the end. Returns whether the pair has become an edge.
  bool try_keypoints(int a, int b, bool finished = false);
  // Whether so few edges lead from one to the other that their errors are small.
  [[nodiscard]] bool are_near(int a, int b) const;

  align::Alignment& alignment_;
  std::set<std::pair<int, int>> tried_;
};

}  // namespace correlate::stitch
