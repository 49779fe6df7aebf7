#include "align/mosaic.h"

#include "align/global_adjustment.h"

namespace correlate::align {
namespace {

// If the poses make two pieces overlap by this share and they do not match there, some edge is wrong.
constexpr double contradicting_overlap = 0.3;
// An edge is also suspect if its disagreement (1 − agreement) is `doubtful_ratio` times that of the better
// edges, as when it matches a cloned part. `usual_disagreement` is added to both, so that tiny ones do not
// count.
constexpr double doubtful_ratio = 3, usual_disagreement = 0.02;

class Mosaic {
 public:
  Mosaic(Alignment& alignment, PairSearch& search)
      : alignment_(alignment), search_(search), pieces_(search.pieces()) {}

  std::vector<Placement> align() {
    search_.connect(Effort::quick, {0.2, 0.5});
    search_.connect(Effort::usual, {0.5, 0.6});
    search_.connect(Effort::thorough, {0.6, 0.7});
    if (alignment_.options.chooses_reference) alignment_.layers.reference = search_.in_largest_group();
    if (const std::set<int> doubted = measure_implied_overlaps({0.7, 0.85}); !doubted.empty()) {
      // A wrong edge has also kept other pairs between its two groups from being tried.
      search_.regroup(
          [&](const Edge& edge) { return !doubted.contains(edge.fixed) || !doubted.contains(edge.moving); });
      search_.connect(Effort::quick, {0.85, 0.86});
      search_.for_each_pair({0.86, 0.88}, [&](int a, int b) {
        if (doubted.contains(a) || doubted.contains(b)) search_.attempt(a, b, Effort::quick);
      });
      measure_implied_overlaps({0.88, 0.9});
    }
    if (alignment_.options.chooses_reference) centre_panorama();
    const PoseGraph graph = solve();
    std::vector<Placement> placements =
        alignment_.place_all(graph, {0.9, 1}, std::bind_front(&PairSearch::failure_of, &search_));
    placements[alignment_.layers.reference].plane = graph.plane;
    return placements;
  }

 private:
  // Registers the pairs that the poses make overlap but that have no edge: they were not tried, or were too
  // thin or faint for a search. Returns the pieces of suspect edges, and of overlaps that do not match.
  std::set<int> measure_implied_overlaps(Span span) {
    const PoseGraph graph = solve();
    std::set<int> doubted;
    const auto disagreement = [](const Edge& edge) {
      return 1 + usual_disagreement - edge.measured.verification.agreement;
    };
    for (const Edge& edge : graph.edges)
      if (disagreement(edge) > doubtful_ratio * disagreement(graph.edges[graph.edges.size() / 3]))
        doubted.insert({edge.fixed, edge.moving});
    search_.for_each_pair(span, [&](int a, int b) {
      const auto &first = graph.poses[a], &second = graph.poses[b];
      if (!first || !second) return;
      const double overlap = overlap_between(pieces_[a], *first, pieces_[b], *second);
      const auto joins = [&](const Edge& edge) { return edge.fixed == a && edge.moving == b; };
      if (overlap > 0.9 * alignment_.options.min_overlap && std::ranges::none_of(graph.edges, joins) &&
          !search_.record(a, b,
                          register_near(alignment_.explained(search_.pair(a, b), b, a),
                                        first->inverse().after(*second))) &&
          overlap > contradicting_overlap)
        doubted.insert({a, b});
    });
    return doubted;
  }

  [[nodiscard]] PoseGraph solve() const {
    PoseGraph graph = consistent_graph(pieces_, alignment_.layers.reference, search_.edges());
    adjust_globally(graph, pieces_, alignment_.layers.reference);
    return graph;
  }

  // Pieces in perspective are seen from their middle, where one plane distorts them least. Others keep their
  // reference.
  void centre_panorama() {
    const PoseGraph graph = solve();
    if (std::ranges::none_of(graph.edges,
                             [](const Edge& edge) { return edge.measured.model == models::perspective; }))
      return;
    std::vector<double> distances(pieces_.size(), HUGE_VAL);
    for (std::size_t a = 0; a < pieces_.size(); ++a) {
      if (!graph.poses[a]) continue;
      distances[a] = 0;
      for (std::size_t b = 0; b < pieces_.size(); ++b)
        if (const auto &own = graph.poses[a], &other = graph.poses[b]; own && other)
          distances[a] += std::min(
              std::abs(own->inverse().after(*other)(centre_of(pieces_[b])) - centre_of(pieces_[a])), 1e9);
    }
    alignment_.layers.reference = static_cast<int>(std::ranges::min_element(distances) - distances.begin());
  }

  Alignment& alignment_;
  PairSearch& search_;
  const std::vector<Rect>& pieces_;
};

}  // namespace

std::vector<Placement> align_mosaic(Alignment& alignment) {
  return align_ranked(alignment, PairSearch(alignment, {0, 0.2}));
}

std::vector<Placement> align_ranked(Alignment& alignment, PairSearch search) {
  return Mosaic(alignment, search).align();
}

}  // namespace correlate::align
