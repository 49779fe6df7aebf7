#pragma once

#include <set>

#include "align/alignment.h"

namespace correlate::align {

// Finds which pieces overlap, and registers them, without trying every pair.
class PairSearch {
 public:
  // A pair with this many shared keypoints very likely overlaps.
  static constexpr int convincing_votes = 6;

  // Ranks the pairs: first those that share the most keypoints, then those that are nearest in the layer
  // stack.
  PairSearch(Alignment& alignment, Span span);

  // In the order of their ranks.
  void for_each_pair(Span span, const std::function<void(int a, int b)>& visit);
  [[nodiscard]] int votes_of(int a, int b) const;
  FramePair pair(int a, int b);

  // Tries the pairs that would join two groups.
  void connect(Effort effort, Span span);
  // These return whether the pair has become an edge.
  bool attempt(int a, int b, Effort effort);
  bool record(int a, int b, const Outcome& outcome);
  // Forms the groups anew, from some of the edges.
  void regroup(const std::function<bool(const Edge&)>& counts);

  [[nodiscard]] const std::vector<Rect>& pieces() const { return pieces_; }
  [[nodiscard]] const std::vector<Edge>& edges() const { return edges_; }
  [[nodiscard]] bool connected(int a, int b) const { return groups_[a] == groups_[b]; }
  // The lowest layer of the largest group.
  [[nodiscard]] int in_largest_group() const;
  // Of a piece that has no place.
  Failure failure_of(int piece);

 private:
  using PiecePair = std::pair<int, int>;

  [[nodiscard]] bool within_reach(int a, int b) const;
  void join(const Edge& edge);

  Alignment& alignment_;
  std::vector<Rect> pieces_;
  std::vector<PiecePair> pairs_;
  std::map<PiecePair, int> votes_;
  std::map<PiecePair, Effort> tried_;
  std::set<PiecePair> linked_;
  std::vector<Edge> edges_;
  std::vector<int> groups_;  // the connected component of each piece, by unique edges
  std::vector<Failure> failures_;
};

}  // namespace correlate::align
