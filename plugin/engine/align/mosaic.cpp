#include "align/mosaic.h"

#include <climits>
#include <numeric>
#include <set>

#include "align/global_adjustment.h"
#include "align/pair_ranking.h"

namespace correlate::align {
namespace {

// Pairs are ranked by keypoints from a level of at most this many pixels.
constexpr std::size_t ranking_pixels = 200'000;
// A pair with this many shared keypoints gets the usual effort at once, however often its pieces have failed.
constexpr int convincing_votes = 6;
// For each effort: after this many failures, a piece is tried only in pairs with `convincing_votes`.
constexpr std::array most_failures{INT_MAX, 8, 3};
// If the poses make two pieces overlap by this share and they do not match there, some edge is wrong.
constexpr double contradicting_overlap = 0.3;
// An edge is also suspect if its disagreement (1 − agreement) is `doubtful_ratio` times that of the better
// edges, as when it matches a cloned part. `usual_disagreement` is added to both, so that tiny ones do not
// count.
constexpr double doubtful_ratio = 3, usual_disagreement = 0.02;
// Along their edges, unlike pieces often have a few letters or lines in common. Under this share of overlap,
// the agreement that an edge needs rises evenly towards the second number.
constexpr double thin_overlap = 0.15, thin_agreement = 0.7;

using PiecePair = std::pair<int, int>;

class Mosaic {
 public:
  explicit Mosaic(Alignment& alignment)
      : alignment_(alignment), groups_(alignment.count()), failures_(alignment.count(), Failure::no_match) {
    std::iota(groups_.begin(), groups_.end(), 0);
    for (const Rect& place : alignment.layers.places) pieces_.push_back({0, 0, place.width, place.height});
  }

  std::vector<Placement> align() {
    rank_pairs({0, 0.2});
    connect(Effort::quick, {0.2, 0.5});
    connect(Effort::usual, {0.5, 0.6});
    connect(Effort::thorough, {0.6, 0.7});
    if (const std::set<int> doubted = measure_implied_overlaps({0.7, 0.85}); !doubted.empty()) {
      // A wrong edge has also kept other pairs between its two groups from being tried.
      std::iota(groups_.begin(), groups_.end(), 0);
      for (const Edge& edge : edges_)
        if (!doubted.contains(edge.fixed) || !doubted.contains(edge.moving)) join(edge);
      connect(Effort::quick, {0.85, 0.86});
      for_each_pair({0.86, 0.88}, [&](int a, int b) {
        if (doubted.contains(a) || doubted.contains(b)) attempt(a, b, Effort::quick);
      });
      measure_implied_overlaps({0.88, 0.9});
    }
    if (alignment_.options.chooses_reference) centre_panorama();
    return alignment_.place_all(solve(), {0.9, 1}, [this](int piece) { return failure_of(piece); });
  }

 private:
  // Lists the pairs: those that share the most keypoints first, then those that are nearest in the layer
  // stack.
  void rank_pairs(Span span) {
    std::vector<std::vector<registration::Keypoint>> keypoints(pieces_.size());
    for (int b = 0; b < alignment_.count(); ++b) {
      if (alignment_.frames.blank(b)) {
        failures_[b] = Failure::blank;
      } else if (pieces_.size() > 2) {
        keypoints[b] = alignment_.frames[b].keypoints(level_within(pieces_[b], ranking_pixels));
      }
      for (int a = 0; a < b; ++a)
        if (std::max(failures_[a], failures_[b]) != Failure::blank && within_reach(a, b))
          pairs_.emplace_back(a, b);
      alignment_.tell(span.at((b + 1.0) / alignment_.count()));
    }
    votes_ = shared_keypoints(keypoints);
    std::ranges::stable_sort(pairs_, {}, [&](const PiecePair& pair) {
      return std::pair(-votes_of(pair), pair.second - pair.first);
    });
  }

  [[nodiscard]] int votes_of(const PiecePair& pair) const {
    return votes_.contains(pair) ? votes_.at(pair) : 0;
  }

  template <typename Visit>
  void for_each_pair(Span span, const Visit& visit) {
    for (double done = 0; const auto& [a, b] : pairs_) {
      visit(a, b);
      // The first pairs take the most work.
      alignment_.tell(span.at(std::sqrt(++done / static_cast<double>(pairs_.size()))));
    }
  }

  void connect(Effort effort, Span span) {
    std::vector<int> failed(pieces_.size());
    for_each_pair(span, [&](int a, int b) {
      const bool likely = votes_of({a, b}) >= convincing_votes;
      // A pair with many shared keypoints need not wait until the quick pass has tried all the others.
      const Effort now = likely ? std::max(effort, Effort::usual) : effort;
      if (groups_[a] == groups_[b] ||
          (!likely && std::max(failed[a], failed[b]) >= most_failures.at(static_cast<int>(effort))))
        return;
      if (attempt(a, b, now)) return;
      // The failure counts against the piece in the smaller group, which is the likelier not to belong.
      ++failed[std::ranges::count(groups_, groups_[a]) < std::ranges::count(groups_, groups_[b]) ? a : b];
    });
  }

  bool attempt(int a, int b, Effort effort) {
    if (linked_.contains({a, b}) || (tried_.contains({a, b}) && tried_[{a, b}] >= effort)) return false;
    tried_[{a, b}] = effort;
    const Outcome outcome = register_pair(alignment_.explained(pair(a, b), b, a), effort);
    const auto* found = std::get_if<Registration>(&outcome);
    const bool thin =
        found != nullptr &&
        found->verification.agreement <
            thin_agreement *
                (1 - overlap_between(pieces_[a], {}, pieces_[b], found->transform) / thin_overlap);
    return record(a, b, thin ? Failure::no_match : outcome);
  }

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
    for_each_pair(span, [&](int a, int b) {
      const auto &first = graph.poses[a], &second = graph.poses[b];
      if (!first || !second) return;
      const double overlap = overlap_between(pieces_[a], *first, pieces_[b], *second);
      const auto joins = [&](const Edge& edge) { return edge.fixed == a && edge.moving == b; };
      if (overlap > 0.9 * alignment_.options.min_overlap && std::ranges::none_of(graph.edges, joins) &&
          !record(a, b,
                  register_near(alignment_.explained(pair(a, b), b, a), first->inverse().after(*second))) &&
          overlap > contradicting_overlap)
        doubted.insert({a, b});
    });
    return doubted;
  }

  FramePair pair(int a, int b) {
    const int reference = alignment_.layers.reference;
    return alignment_.pair(alignment_.frames[a], alignment_.frames[b], alignment_.home(b, a),
                           a == reference || b == reference ? 1 : 2);
  }

  [[nodiscard]] bool within_reach(int a, int b) const {
    const double turning =
        alignment_.model() == models::shift ? 0 : radius_of(pieces_[a]) + radius_of(pieces_[b]);
    const auto reach = static_cast<int>(std::min(2 * alignment_.options.max_shift + turning + 1, 1e8));
    return alignment_.options.max_shift == 0 ||
           !intersection(alignment_.layers.places[a].grown(reach), alignment_.layers.places[b]).empty();
  }

  bool record(int a, int b, const Outcome& outcome) {
    if (const auto* failure = std::get_if<Failure>(&outcome)) {
      for (const int piece : {a, b}) failures_[piece] = std::max(failures_[piece], *failure);
      return false;
    }
    edges_.push_back({a, b, std::get<Registration>(outcome)});
    linked_.emplace(a, b);
    join(edges_.back());
    return true;
  }

  // An edge that was one of several equally good answers does not join the groups, so the search for a
  // unique one goes on.
  void join(const Edge& edge) {
    if (edge.measured.unique) std::ranges::replace(groups_, int{groups_[edge.moving]}, int{groups_[edge.fixed]});
  }

  [[nodiscard]] PoseGraph solve() const {
    PoseGraph graph = consistent_graph(pieces_, alignment_.layers.reference, edges_);
    adjust_globally(graph, pieces_, alignment_.layers.reference);
    return graph;
  }

  Failure failure_of(int piece) {
    if (std::ranges::any_of(
            linked_, [&](const PiecePair& pair) { return pair.first == piece || pair.second == piece; }))
      return Failure::unconnected;
    const auto likeliest = std::ranges::find_if(
        pairs_, [&](const PiecePair& pair) { return pair.first == piece || pair.second == piece; });
    if (failures_[piece] != Failure::no_match) return failures_[piece];
    return likeliest == pairs_.end() ? Failure::no_match
                                     : diagnose(pair(likeliest->first, likeliest->second));
  }

  // A panorama is seen from its middle, where one plane distorts it least. Flat pieces keep their reference.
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
  std::vector<Rect> pieces_;
  std::vector<PiecePair> pairs_;  // the likeliest to overlap first
  std::map<PiecePair, int> votes_;
  std::map<PiecePair, Effort> tried_;
  std::set<PiecePair> linked_;
  std::vector<Edge> edges_;
  std::vector<int> groups_;  // the connected component of each piece, by unique edges
  std::vector<Failure> failures_;
};

}  // namespace

std::vector<Placement> align_mosaic(Alignment& alignment) {
  return Mosaic(alignment).align();
}

}  // namespace correlate::align
