#include "align/pair_search.h"

#include <climits>
#include <numeric>

#include "align/pair_ranking.h"

namespace correlate::align {
namespace {

// Pairs are ranked by keypoints from a level of at most this many pixels.
constexpr std::size_t ranking_pixels = 200'000;
// For each effort: after this many failures, a piece is tried only in pairs with `convincing_votes`.
constexpr std::array most_failures{INT_MAX, 8, 3};
// Along their edges, unlike pieces often have a few letters or lines in common. Under this share of overlap,
// the agreement that an edge needs rises evenly towards the second number.
constexpr double thin_overlap = 0.15, thin_agreement = 0.7;

}  // namespace

PairSearch::PairSearch(Alignment& alignment, Span span)
    : alignment_(alignment), groups_(alignment.count()), failures_(alignment.count(), Failure::no_match) {
  std::iota(groups_.begin(), groups_.end(), 0);
  for (const Rect& place : alignment.layers.places) pieces_.push_back({0, 0, place.width, place.height});
  std::vector<std::vector<registration::Keypoint>> keypoints(pieces_.size());
  // Hosts read the lowest first.
  for (int b = alignment_.count() - 1; b >= 0; --b) {
    if (alignment_.frames.blank(b)) {
      failures_[b] = Failure::blank;
    } else if (pieces_.size() > 2) {
      keypoints[b] = alignment_.frames[b].keypoints(level_within(pieces_[b], ranking_pixels));
    }
    alignment_.tell(span.at(1 - 1.0 * b / alignment_.count()));
  }
  for (int b = 0; b < alignment_.count(); ++b)
    for (int a = 0; a < b; ++a)
      if (std::max(failures_[a], failures_[b]) != Failure::blank && within_reach(a, b))
        pairs_.emplace_back(a, b);
  votes_ = shared_keypoints(keypoints);
  std::ranges::stable_sort(pairs_, {}, [&](const PiecePair& pair) {
    return std::pair(-votes_of(pair.first, pair.second), pair.second - pair.first);
  });
}

int PairSearch::votes_of(int a, int b) const {
  return votes_.contains({a, b}) ? votes_.at({a, b}) : 0;
}

void PairSearch::for_each_pair(Span span, const std::function<void(int, int)>& visit) {
  for (double done = 0; const auto& [a, b] : pairs_) {
    visit(a, b);
    // The first pairs take the most work.
    alignment_.tell(span.at(std::sqrt(++done / static_cast<double>(pairs_.size()))));
  }
}

void PairSearch::connect(Effort effort, Span span) {
  std::vector<int> failed(pieces_.size());
  for_each_pair(span, [&](int a, int b) {
    const bool likely = votes_of(a, b) >= convincing_votes;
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

bool PairSearch::attempt(int a, int b, Effort effort) {
  if (linked_.contains({a, b}) || (tried_.contains({a, b}) && tried_[{a, b}] >= effort)) return false;
  tried_[{a, b}] = effort;
  const Outcome outcome = register_pair(alignment_.explained(pair(a, b), b, a), effort);
  const auto* found = std::get_if<Registration>(&outcome);
  const bool thin =
      found != nullptr &&
      found->verification.agreement <
          thin_agreement * (1 - overlap_between(pieces_[a], {}, pieces_[b], found->transform) / thin_overlap);
  return record(a, b, thin ? Failure::no_match : outcome);
}

FramePair PairSearch::pair(int a, int b) {
  const int reference = alignment_.layers.reference;
  return alignment_.pair(alignment_.frames[a], alignment_.frames[b], alignment_.home(b, a),
                         a == reference || b == reference ? 1 : 2);
}

bool PairSearch::within_reach(int a, int b) const {
  const double turning =
      alignment_.model() == models::shift ? 0 : radius_of(pieces_[a]) + radius_of(pieces_[b]);
  const auto reach = static_cast<int>(std::min(2 * alignment_.options.max_shift + turning + 1, 1e8));
  return alignment_.options.max_shift == 0 ||
         !intersection(alignment_.layers.places[a].grown(reach), alignment_.layers.places[b]).empty();
}

bool PairSearch::record(int a, int b, const Outcome& outcome) {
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
void PairSearch::join(const Edge& edge) {
  if (edge.measured.unique)
    std::ranges::replace(groups_, int{groups_[edge.moving]}, int{groups_[edge.fixed]});
}

void PairSearch::regroup(const std::function<bool(const Edge&)>& counts) {
  std::iota(groups_.begin(), groups_.end(), 0);
  for (const Edge& edge : edges_)
    if (counts(edge)) join(edge);
}

int PairSearch::in_largest_group() const {
  int best = 0;
  for (int piece = 0; piece < std::ssize(groups_); ++piece)
    if (std::ranges::count(groups_, groups_[piece]) >= std::ranges::count(groups_, groups_[best]))
      best = piece;
  return best;
}

Failure PairSearch::failure_of(int piece) {
  if (std::ranges::any_of(linked_,
                          [&](const PiecePair& pair) { return pair.first == piece || pair.second == piece; }))
    return Failure::unconnected;
  const auto likeliest = std::ranges::find_if(
      pairs_, [&](const PiecePair& pair) { return pair.first == piece || pair.second == piece; });
  if (failures_[piece] != Failure::no_match) return failures_[piece];
  return likeliest == pairs_.end() ? Failure::no_match : diagnose(pair(likeliest->first, likeliest->second));
}

}  // namespace correlate::align
