#pragma once

#include <array>
#include <cstdint>
#include <deque>
#include <vector>

#include "geometry/rect.h"

namespace correlate::blend {

// The cheapest choice of some pixels of a grid: the minimum cut, by Boykov and Kolmogorov's search trees. The
// neighbours of a pixel are implied, which takes a tenth of the memory of a general graph.
class MinCut {
 public:
  explicit MinCut(const Rect& area);

  // Choosing the pixel costs this much, which may be negative.
  void add_cost(Point pixel, float cost) { nodes_[index_of(pixel)].excess -= cost; }
  // Choosing `pixel` but not its neighbour costs this much, which may not. `side` is as in neighbours_of.
  void add_edge(Point pixel, int side, float cost) { nodes_[index_of(pixel)].capacities.at(side) += cost; }

  void solve();
  // Of equally cheap choices, the smallest.
  [[nodiscard]] bool is_chosen(Point pixel) const { return nodes_[index_of(pixel)].tree == source; }

 private:
  static constexpr std::int16_t source = 1, sink = -1, terminal = 4, orphan = 5;
  struct Node {
    std::array<float, 4> capacities{};
    float excess = 0;         // the capacity from the source, or less that to the sink
    int time = 0, depth = 1;  // when the distance to its terminal was last known, and that distance
    std::int16_t tree = 0, parent = terminal;
    bool active = false;
  };

  [[nodiscard]] int index_of(Point pixel) const {
    return static_cast<int>(padded_.index_of(pixel.x, pixel.y));
  }
  // Of the edge to a neighbour, in the direction in which `tree` grows.
  float& outwards(int node, int side, int tree) {
    return tree == source ? nodes_[node].capacities[side] : nodes_[node + steps_[side]].capacities[side ^ 1];
  }
  void activate(int node);
  // Returns the side on which the node touches the other tree, or -1.
  int grow(int node);
  void augment(int from, int side);
  void adopt(int node);
  // The distance to its terminal; 0 if an orphan is in between.
  int depth_of(int node);

  Rect padded_;
  std::array<int, 4> steps_;
  std::vector<Node> nodes_;
  std::deque<int> active_, orphans_;
  int time_ = 0;
};

}  // namespace correlate::blend
