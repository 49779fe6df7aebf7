#include "align/mosaic.h"

#include <numeric>

#include "align/network.h"

namespace correlate::align {
namespace {

class Mosaic {
 public:
  explicit Mosaic(Job& job) : job_(job), groups_(job.count()), failures_(job.count(), Failure::no_match) {
    std::iota(groups_.begin(), groups_.end(), 0);
    for (const Rect& place : job.layers.places) pieces_.push_back({0, 0, place.width, place.height});
  }

  std::vector<Placement> align() {
    for_each_pair({0, 0.7}, [&](int a, int b) {
      if (within_reach(a, b)) record(a, b, match(pair(a, b), Effort::quick));
    });
    for_each_pair({0.7, 0.85}, [&](int a, int b) {
      if (groups_[a] != groups_[b] && within_reach(a, b)) record(a, b, match(pair(a, b), Effort::thorough));
    });
    // Overlaps that were too thin or too faint to be found can still be measured, once it is known where.
    const Layout draft = solve();
    for_each_pair({0.85, 0.92}, [&](int a, int b) {
      const auto &first = draft.poses[a], &second = draft.poses[b];
      const auto joins = [&](const Edge& edge) { return edge.fixed == a && edge.moving == b; };
      if (first && second && std::ranges::none_of(draft.edges, joins) &&
          bounds_overlap(pieces_[a], *first, pieces_[b], *second) > job_.options.min_overlap * 0.9)
        record(a, b, match_near(pair(a, b), first->inverse().after(*second)));
    });
    return placements(solve(), {0.92, 1});
  }

 private:
  template <typename Visit>
  void for_each_pair(Span span, const Visit& visit) {
    for (int b = 0; b < job_.count(); ++b) {
      if (failures_[b] == Failure::blank || job_.frames.blank(b)) failures_[b] = Failure::blank;
      for (int a = b - 1; a >= 0 && failures_[b] != Failure::blank; --a) {
        if (failures_[a] != Failure::blank) visit(a, b);
        job_.tell(span.at((b * (b - 1.0) + 2 * (b - a)) / (job_.count() * (job_.count() - 1.0))));
      }
    }
  }

  Pair pair(int a, int b) {
    const int reference = job_.layers.reference;
    return job_.pair(job_.frames[a], job_.frames[b], job_.home(b, a),
                     a == reference || b == reference ? 1 : 2);
  }

  [[nodiscard]] bool within_reach(int a, int b) const {
    const double turning =
        freedom_of(job_.options.motion).angle ? radius_of(pieces_[a]) + radius_of(pieces_[b]) : 0;
    const auto reach = static_cast<int>(std::min(2 * job_.options.max_shift + turning + 1, 1e8));
    return job_.options.max_shift == 0 ||
           !intersection(job_.layers.places[a].grown(reach), job_.layers.places[b]).empty();
  }

  void record(int a, int b, const Verdict& verdict) {
    if (const auto* failure = std::get_if<Failure>(&verdict)) {
      for (const int piece : {a, b}) failures_[piece] = std::max(failures_[piece], *failure);
      return;
    }
    edges_.push_back({a, b, std::get<Link>(verdict)});
    std::ranges::replace(groups_, int{groups_[b]}, int{groups_[a]});
  }

  [[nodiscard]] Layout solve() const {
    return solve_layout(pieces_, job_.layers.reference, edges_, freedom_of(job_.options.motion));
  }

  std::vector<Placement> placements(const Layout& layout, Span span) {
    std::vector<Placement> all;
    for (int piece = 0; piece < job_.count(); ++piece) {
      // The edges are in order of strength.
      const auto strongest = std::ranges::find_if(
          layout.edges, [&](const Edge& edge) { return edge.fixed == piece || edge.moving == piece; });
      if (piece == job_.layers.reference) {
        all.push_back({std::nullopt, {}, 1});
      } else if (strongest == layout.edges.end()) {
        const bool has_company = std::ranges::count(groups_, groups_[piece]) > 1;
        all.push_back({has_company ? Failure::unconnected : failures_[piece], {}});
      } else {
        const int partner = strongest->fixed + strongest->moving - piece;
        all.push_back(job_.place(piece, *layout.poses[piece], job_.frames[partner],
                                 job_.constrained(partner, *layout.poses[partner])));
      }
      job_.tell(span.at((piece + 1.0) / job_.count()));
    }
    return all;
  }

  Job& job_;
  std::vector<Rect> pieces_;
  std::vector<Edge> edges_;
  std::vector<int> groups_;  // equal for pieces that edges connect
  std::vector<Failure> failures_;
};

}  // namespace

std::vector<Placement> align_mosaic(Job& job) {
  return Mosaic(job).align();
}

}  // namespace correlate::align
