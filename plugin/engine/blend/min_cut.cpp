#include "blend/min_cut.h"

#include <climits>
#include <cmath>
#include <utility>

namespace correlate::blend {

MinCut::MinCut(const Rect& area)
    : padded_(area.grown(1)), steps_{1, -1, padded_.width, -padded_.width}, nodes_(padded_.area()) {}

void MinCut::solve() {
  for (Node& node : nodes_)
    node.tree = static_cast<std::int16_t>(node.excess > 0 ? source : node.excess < 0 ? sink : 0);
  for (int node = 0; node < std::ssize(nodes_); ++node)
    for (int side = 0, tree = nodes_[node].tree; side < 4 && tree != 0; ++side)
      if (nodes_[node + steps_[side]].tree != tree && outwards(node, side, tree) > 0) activate(node);
  while (!active_.empty()) {
    const int node = active_.front(), side = grow(node);
    if (side < 0) {
      nodes_[node].active = false;
      active_.pop_front();
      continue;
    }
    ++time_;
    nodes_[node].tree == source ? augment(node, side) : augment(node + steps_[side], side ^ 1);
    for (; !orphans_.empty(); orphans_.pop_front()) adopt(orphans_.front());
  }
}

void MinCut::activate(int node) {
  if (!std::exchange(nodes_[node].active, true)) active_.push_back(node);
}

int MinCut::grow(int node) {
  const Node& own = nodes_[node];
  for (int side = 0; side < 4 && own.tree != 0; ++side) {
    if (outwards(node, side, own.tree) <= 0) continue;
    Node& next = nodes_[node + steps_[side]];
    if (next.tree == -own.tree) return side;
    if (next.tree == 0) activate(node + steps_[side]);
    if (next.tree != 0 && (next.time > own.time || next.depth <= own.depth)) continue;
    next.tree = own.tree;
    next.parent = static_cast<std::int16_t>(side ^ 1);
    next.time = own.time;
    next.depth = own.depth + 1;
  }
  return -1;
}

void MinCut::augment(int from, int side) {
  const std::array ends{from, from + steps_[side]};
  float flow = nodes_[from].capacities[side];
  for (int node : ends) {
    const int tree = nodes_[node].tree;
    for (int up = nodes_[node].parent; up != terminal; up = nodes_[node].parent)
      flow = std::min(flow, outwards(node += steps_[up], up ^ 1, tree));
    flow = std::min(flow, std::abs(nodes_[node].excess));
  }
  nodes_[from].capacities[side] -= flow;
  nodes_[ends[1]].capacities[side ^ 1] += flow;
  const auto cut_off = [&](int node) {
    nodes_[node].parent = orphan;
    orphans_.push_front(node);
  };
  for (int node : ends) {
    const int tree = nodes_[node].tree;
    for (int up = nodes_[node].parent; up != terminal; up = nodes_[node += steps_[up]].parent) {
      outwards(node, up, tree) += flow;
      float& left = outwards(node + steps_[up], up ^ 1, tree);
      left -= flow;
      if (left <= 0) cut_off(node);
    }
    nodes_[node].excess -= static_cast<float>(tree) * flow;
    if (nodes_[node].excess == 0) cut_off(node);
  }
}

int MinCut::depth_of(int node) {
  int depth = 0, top = node;
  for (; nodes_[top].time != time_; ++depth, top += steps_[nodes_[top].parent]) {
    if (nodes_[top].parent == orphan) return 0;
    if (nodes_[top].parent != terminal) continue;
    nodes_[top].time = time_;
    nodes_[top].depth = 1;
    break;
  }
  depth += nodes_[top].depth;
  for (int left = depth; node != top; node += steps_[nodes_[node].parent]) {
    nodes_[node].time = time_;
    nodes_[node].depth = left--;
  }
  return depth;
}

void MinCut::adopt(int node) {
  Node& own = nodes_[node];
  const auto could_be_parent = [&](int side) {
    return nodes_[node + steps_[side]].tree == own.tree &&
           outwards(node + steps_[side], side ^ 1, own.tree) > 0;
  };
  int parent = orphan, nearest = INT_MAX;
  for (int side = 0; side < 4; ++side) {
    if (const int depth = could_be_parent(side) ? depth_of(node + steps_[side]) : 0;
        depth > 0 && depth < nearest) {
      nearest = depth;
      parent = side;
    }
  }
  if (parent != orphan) {
    own.parent = static_cast<std::int16_t>(parent);
    own.time = time_;
    own.depth = nearest + 1;
    return;
  }
  for (int side = 0; side < 4; ++side) {
    if (could_be_parent(side)) activate(node + steps_[side]);
    if (Node& next = nodes_[node + steps_[side]]; next.tree == own.tree && next.parent == (side ^ 1)) {
      next.parent = orphan;
      orphans_.push_back(node + steps_[side]);
    }
  }
  own.tree = 0;
}

}  // namespace correlate::blend
