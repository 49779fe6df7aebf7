#include "blend/min_cut.h"

#include <algorithm>
#include <numeric>

namespace correlate::blend {
namespace {

// Between two exact measurements of the heights, each of which takes about as long as so many sweeps.
constexpr int sweeps_per_round = 4;

}  // namespace

MinCut::MinCut(const Rect& area)
    : padded_(area.grown(1)), steps_{1, -1, padded_.width, -padded_.width}, nodes_(padded_.area()) {}

void MinCut::solve() {
  // Flow that nothing takes wanders for long, so it starts from the side that has less.
  const bool reversed = std::accumulate(nodes_.begin(), nodes_.end(), 0.0,
                                        [](double sum, const Node& node) { return sum + node.excess; }) > 0;
  if (reversed) reverse();
  for (;;) {
    const std::vector<int> reaching = measure_heights();
    if (std::ranges::none_of(reaching, [&](int index) { return nodes_[index].excess > 0; })) break;
    // From the farthest inwards, so that one sweep can carry flow all the way.
    for (int sweep = 0; sweep < sweeps_per_round; ++sweep)
      for (std::size_t i = reaching.size(); i-- > 0;) discharge(reaching[i]);
  }
  // The chosen pixels are those that the source can still reach.
  if (reversed) return;
  reverse();
  measure_heights();
}

void MinCut::reverse() {
  for (int index = 0; index < std::ssize(nodes_); ++index) {
    Node& node = nodes_[index];
    node.excess = -node.excess;
    for (const int side : {0, 2})
      if (const int next = index + steps_[side]; next < std::ssize(nodes_))
        std::swap(node.capacities[side], nodes_[next].capacities[side ^ 1]);
  }
}

std::vector<int> MinCut::measure_heights() {
  const int none = unreachable();
  std::vector<int> reaching;
  reaching.reserve(nodes_.size());
  for (int index = 0; Node & node : nodes_) {
    node.height = node.excess < 0 ? 0 : none;
    if (node.height == 0) reaching.push_back(index);
    ++index;
  }
  for (std::size_t done = 0; done < reaching.size(); ++done) {
    const int index = reaching[done];
    for (int side = 0; side < 4; ++side) {
      Node& next = nodes_[index + steps_[side]];
      if (next.height < none || next.capacities[side ^ 1] <= 0) continue;
      next.height = nodes_[index].height + 1;
      reaching.push_back(index + steps_[side]);
    }
  }
  return reaching;
}

// Pushes the excess downhill. What is left raises the node, which then tries once more.
void MinCut::discharge(int index) {
  Node& own = nodes_[index];
  for (int tries = 0; tries < 2 && own.excess > 0 && own.height < unreachable(); ++tries) {
    int lowest = unreachable() - 1;
    for (int side = 0; side < 4; ++side) {
      if (own.capacities[side] <= 0) continue;
      Node& next = nodes_[index + steps_[side]];
      if (next.height >= own.height) {
        lowest = std::min(lowest, next.height);
        continue;
      }
      const float flow = std::min(own.excess, own.capacities[side]);
      own.capacities[side] -= flow;
      next.capacities[side ^ 1] += flow;
      own.excess -= flow;
      next.excess += flow;
      if (own.excess <= 0) return;
    }
    own.height = lowest + 1;
  }
}

}  // namespace correlate::blend
