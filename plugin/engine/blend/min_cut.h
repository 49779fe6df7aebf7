#pragma once

#include <array>
#include <vector>

#include "geometry/rect.h"

namespace correlate::blend {

// The cheapest choice of some pixels of a grid: the minimum cut, by Goldberg and Tarjan's push-relabel
// method. A seam's flow has far to go, and this moves all of it together, where a search for paths would move
// each part by itself. The neighbours of a pixel are implied, which takes a tenth of the memory of a general
// graph.
class MinCut {
 public:
  explicit MinCut(const Rect& area);

  // Choosing the pixel costs this much, which may be negative.
  void add_cost(Point pixel, float cost) { nodes_[index_of(pixel)].excess -= cost; }
  // Choosing `pixel` but not its neighbour costs this much, which may not. `side` is as in neighbours_of.
  void add_edge(Point pixel, int side, float cost) { nodes_[index_of(pixel)].capacities.at(side) += cost; }

  void solve();
  // Of equally cheap choices, the smallest.
  [[nodiscard]] bool is_chosen(Point pixel) const { return nodes_[index_of(pixel)].height < unreachable(); }

 private:
  struct Node {
    std::array<float, 4> capacities{};
    float excess = 0;  // the flow that it has to pass on, or less that which it can take
    int height = 0;    // no node that can take flow is nearer than this
  };

  [[nodiscard]] int index_of(Point pixel) const {
    return static_cast<int>(padded_.index_of(pixel.x, pixel.y));
  }
  [[nodiscard]] int unreachable() const { return static_cast<int>(nodes_.size()); }
  // Swaps the source and the sink, and turns every edge round.
  void reverse();
  // Makes the heights exact, and returns the nodes that can reach one that takes flow, the nearest first.
  std::vector<int> measure_heights();
  void discharge(int index);

  Rect padded_;
  std::array<int, 4> steps_;
  std::vector<Node> nodes_;
};

}  // namespace correlate::blend
