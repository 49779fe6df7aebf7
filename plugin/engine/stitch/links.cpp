#include "stitch/links.h"

#include "register/candidate.h"
#include "register/propose/proposers.h"

namespace correlate::stitch {
namespace {

// So many pairs are tried to tell whether the camera has turned, until so many have been found. One that
// shares more than the last number tells nothing, since the camera has hardly moved.
constexpr int most_probes = 8, ample_probes = 3;
constexpr double standing_overlap = 0.85;
// The most edges between two frames that count as near.
constexpr int nearby_edges = 3;
// A proposal with this share of the best one's keypoints is its rival.
constexpr double rival_share = 0.5;
// Along a chain of edges the errors add up, so two frames may overlap though they seem this many radians too
// far apart.
constexpr double chain_slack = 0.3;

}  // namespace

bool Links::try_keypoints(int a, int b, bool finished) {
  if (!tried_.emplace(a, b).second) return false;
  const align::FramePair pair = search.pair(a, b);
  const registration::Proposals proposals = propose_from_keypoints(pair);
  if (proposals.empty() || proposals[0].inverted) return false;
  // A picture that repeats itself needs the full search, which weighs the rivals.
  if (proposals.size() > 1 && proposals[1].strength > rival_share * proposals[0].strength)
    return search.attempt(a, b, align::Effort::usual);
  registration::Candidate candidate(pair, proposals[0]);
  if (!candidate.trusted()) return false;
  if (finished) candidate.finish(pair);
  return search.record(a, b, align::Registration{candidate.refined(), candidate.verification()});
}

bool Links::are_near(int a, int b) const {
  std::vector<int> steps(search.pieces().size(), nearby_edges + 1);
  steps[a] = 0;
  for (int round = 0; round < nearby_edges; ++round) {
    for (const align::Edge& edge : search.edges()) {
      steps[edge.fixed] = std::min(steps[edge.fixed], steps[edge.moving] + 1);
      steps[edge.moving] = std::min(steps[edge.moving], steps[edge.fixed] + 1);
    }
  }
  return steps[b] <= nearby_edges;
}

bool Links::show_perspective() {
  int failed = 0, plain = 0;
  bool shown = false;
  search.for_each_pair({0, 0}, [&](int a, int b) {
    if (shown || failed == most_probes || plain == ample_probes) return;
    if (!try_keypoints(a, b, true)) {
      ++failed;
      return;
    }
    const align::Registration& found = search.edges().back().measured;
    shown = found.model == models::perspective;
    ++(align::overlap_between(search.pieces()[a], {}, search.pieces()[b], found.transform) < standing_overlap
           ? plain
           : failed);
  });
  return shown;
}

void Links::connect(Span span) {
  search.for_each_pair(span.part(0, 0.8), [&](int a, int b) {
    const int votes = search.votes_of(a, b);
    if (search.connected(a, b) ? votes >= align::PairSearch::convincing_votes && !are_near(a, b)
                               : votes > 1 || b == a + 1)
      try_keypoints(a, b);
  });
  for (const align::Effort effort : {align::Effort::quick, align::Effort::usual, align::Effort::thorough})
    search.connect(effort, span.part(0.8, 1));
}

bool Links::close_loops(const Rig& rig) {
  std::vector<std::tuple<double, int, int>> near;
  for (int b = 0; b < rig.count(); ++b) {
    for (int a = 0; a < b; ++a) {
      const Camera one = rig.camera(a), other = rig.camera(b);
      const double angle = angle_between(one.rotation.ahead(), other.rotation.ahead());
      if (rig.frames[a].placed && rig.frames[b].placed &&
          angle < one.lens.reach() + other.lens.reach() + chain_slack)
        near.emplace_back(angle, a, b);
    }
  }
  std::ranges::sort(near);
  bool found = false;
  for (int failures = 0; const auto& [angle, a, b] : near) {
    alignment_.tell(0);
    if (failures == rig.count()) break;
    if (are_near(a, b)) continue;
    const bool linked = try_keypoints(a, b);
    found |= linked;
    failures += linked ? 0 : 1;
  }
  return found;
}

}  // namespace correlate::stitch
