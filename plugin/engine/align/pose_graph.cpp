#include "align/pose_graph.h"

#include <set>

#include "geometry/coverage.h"

namespace correlate::align {
namespace {

// In nats. An edge's vote grows from 1 to 2 with its evidence, and is 1.5 at this much. The cap lets two weak
// edges outvote one strong one.
constexpr double ample_evidence = 200;
// The factor on the vote of an edge that was one of several equally good answers.
constexpr double repeated_vote = 0.2;
// A pair that a graph makes overlap by `telling_overlap`, yet has no consistent edge, lowers the graph's
// support by `unmatched_cost`.
constexpr double telling_overlap = 0.3, unmatched_cost = 0.5;
// Errors add up along a tree, so an edge is consistent with the poses within `agreeing_distance` pixels, plus
// about `agreeing_share` of the piece's radius for each parameter beyond the shift.
constexpr double agreeing_distance = 3, agreeing_share = 0.02;

double vote_of(const Edge& edge) {
  const auto& [evidence, agreement, best_agreement, matches] = edge.measured.verification;
  return (edge.measured.unique ? 1 : repeated_vote) * std::pow(agreement, 3) *
         (1 + evidence / (evidence + ample_evidence));
}

struct Spanned {
  PoseGraph graph;
  std::vector<std::size_t> tree;  // the edges that the poses came from
  double support = 0;
};

// Places the pieces along the maximum spanning tree, and sums the votes of the edges that are consistent with
// it.
Spanned span_tree(const std::vector<Rect>& pieces, int reference, const std::vector<Edge>& edges,
                  const std::set<std::size_t>& banned) {
  Spanned spanned{{std::vector<std::optional<Transform>>(pieces.size()), {}}, {}};
  auto& poses = spanned.graph.poses;
  poses[reference] = Transform();
  int parameters = 0;
  for (std::size_t i = 0; i < edges.size();) {
    const auto& [fixed, moving, measured] = edges[i];
    if (poses[fixed].has_value() == poses[moving].has_value() || banned.contains(i)) {
      ++i;
      continue;
    }
    if (poses[fixed]) {
      poses[moving] = poses[fixed]->after(measured.transform);
    } else {
      poses[fixed] = poses[moving]->after(measured.transform.inverse());
    }
    parameters = std::max(parameters, measured.model.size());
    spanned.tree.push_back(std::exchange(i, 0));
  }
  std::set<std::pair<int, int>> linked;
  for (const Edge& edge : edges) {
    const auto& [fixed, moving, measured] = edge;
    const Rect shared = shared_part(pieces[moving], pieces[fixed], measured.transform);
    if (!poses[fixed] || !poses[moving] ||
        !(poses[fixed]->inverse().after(*poses[moving]).distance_to(measured.transform, shared) <
          agreeing_distance + agreeing_share * (parameters - 1.5) * radius_of(pieces[moving])))
      continue;
    spanned.graph.edges.push_back(edge);
    spanned.support += vote_of(edge);
    linked.insert(std::minmax(fixed, moving));
  }
  for (int b = 0; b < std::ssize(pieces); ++b)
    for (int a = 0; a < b; ++a)
      if (poses[a] && poses[b] && !linked.contains({a, b}) &&
          overlap_between(pieces[a], *poses[a], pieces[b], *poses[b]) > telling_overlap)
        spanned.support -= unmatched_cost;
  return spanned;
}

}  // namespace

PoseGraph consistent_graph(const std::vector<Rect>& pieces, int reference, std::vector<Edge> edges) {
  std::ranges::stable_sort(edges, std::greater(), vote_of);
  std::set<std::size_t> banned;
  Spanned best = span_tree(pieces, reference, edges, banned);
  // A wrong edge in the tree makes right ones disagree, so the tree without it has more support.
  const auto disagreeing = [&] {
    return std::ranges::count_if(edges,
                                 [&](const Edge& edge) { return best.graph.poses[edge.fixed].has_value(); }) -
           std::ssize(best.graph.edges);
  };
  while (disagreeing() > std::ssize(banned)) {
    std::optional<std::size_t> worst;
    for (const std::size_t suspect : std::vector(best.tree)) {
      banned.insert(suspect);
      if (Spanned other = span_tree(pieces, reference, edges, banned); other.support > best.support + 1e-9) {
        best = std::move(other);
        worst = suspect;
      }
      banned.erase(suspect);
    }
    if (!worst) break;
    banned.insert(*worst);
  }
  return best.graph;
}

double overlap_between(const Rect& a, const Transform& a_pose, const Rect& b, const Transform& b_pose) {
  if (intersection(a_pose.bounds_of(a), b_pose.bounds_of(b)).empty()) return 0;
  const Transform onto_a = a_pose.inverse().after(b_pose);
  return std::max(covered_part(a, {b, onto_a}).area / static_cast<double>(a.area()),
                  covered_part(b, {a, onto_a.inverse()}).area / static_cast<double>(b.area()));
}

}  // namespace correlate::align
