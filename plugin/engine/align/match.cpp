#include "align/match.h"

#include "align/agreement.h"
#include "align/constellation.h"
#include "align/furniture.h"
#include "align/tones.h"

namespace correlate::align {
namespace {

Verdict without_furniture(const Pair& pair, Effort effort) {
  if (const std::optional<Rect> page = inside_furniture(pair.fixed, pair.moving)) {
    Frame fixed([&] { return pair.fixed.level(0).cropped(*page); });
    Frame moving([&] { return pair.moving.level(0).cropped(*page); });
    if (fixed.count() > 0 && moving.count() > 0) {
      const Verdict verdict = contest(pair.with(fixed, moving), pair, effort);
      if (!is_no_match(verdict)) return verdict;
      // The margins may have been blank parts of the picture. But that they match themselves says nothing.
      const Verdict second = contest(pair, pair, effort);
      const auto* link = std::get_if<Link>(&second);
      return link != nullptr && link->pose.distance_to({}, *page) < 1 ? verdict : second;
    }
  }
  return contest(pair, pair, effort);
}

// The tones are matched under the pose, so each round takes out only part of its error.
// Returns the retoned frames if the last round bore the link out, and else the plain ones.
Pair correct_for_tone(Link& link, const Pair& pair, Retoner& retoner) {
  for (int round = 1;; ++round) {
    const std::optional<Pair> retoned = retoner.retoned(link.pose);
    const Verdict second = retoned ? confirmed(*retoned, link.pose) : Verdict(Failure::no_match);
    const auto* better = std::get_if<Link>(&second);
    if (better == nullptr) return pair;
    const double moved = better->pose.distance_to(link.pose, pair.shared_by(link.pose));
    link = {better->pose, better->error, link.evidence, link.unique};
    if (moved < 0.2 || round == 4) return *retoned;
  }
}

// A blurred edge that a cell cuts off seems to have moved. A wide blur is matched at a coarse level, where
// uneven lighting tells more.
void correct_for_focus(Link& link, const Pair& pair) {
  constexpr double good_enough = 0.013;
  Freedom freedom = pair.freedom();
  freedom.focus = freedom.shading = true;
  // By a wide margin, since the least of several estimates of the error flatters.
  double to_beat = 0.45 * link.error;
  for (int level = 0, last = level_with(pair, 1000); level <= last && to_beat > good_enough; ++level) {
    const Refined refined = Meeting(pair, link.pose, level, 96).refine(link.pose, 0.005, freedom);
    if (refined.error == 0 || refined.error >= to_beat) continue;
    link.pose = refined.pose;
    link.error = to_beat = refined.error;
  }
}

Verdict corrected(const Pair& pair, Verdict verdict) {
  // A copy needs no correcting.
  if (auto* link = std::get_if<Link>(&verdict);
      link != nullptr && !link->pose.snapped(pair.moving.bounds(), 0)) {
    Retoner retoner(pair);
    correct_for_focus(*link, correct_for_tone(*link, pair, retoner));
  }
  return verdict;
}

Verdict last_resort(const Pair& pair) {
  Retoner retoner(pair);
  if (const std::optional<Pair> retoned = retoner.retoned(std::nullopt)) {
    for (const Effort effort : {Effort::thorough, Effort::last_resort})
      if (const Verdict verdict = without_furniture(*retoned, effort); std::holds_alternative<Link>(verdict))
        return verdict;
  }
  return pair.freedom().angle ? without_furniture(pair, Effort::last_resort) : Failure::no_match;
}

// By hot pixels, or by one bright star. Looking for stars takes too long to do it for every link.
bool misled_in_a_sky(const Pair& pair, const Verdict& verdict) {
  constexpr double beyond_doubt = 60;
  const auto* link = std::get_if<Link>(&verdict);
  return link != nullptr &&
         (link->evidence < beyond_doubt || link->pose.distance_to({}, pair.moving.bounds()) < 1) &&
         stars_refute(pair, link->pose);
}

}  // namespace

Verdict match(const Pair& pair, Effort effort) {
  const Verdict verdict = effort == Effort::last_resort ? last_resort(pair) : without_furniture(pair, effort);
  if (is_no_match(verdict) || misled_in_a_sky(pair, verdict))
    return effort == Effort::thorough ? match_stars(pair) : Failure::no_match;
  return corrected(pair, verdict);
}

Verdict match_near(const Pair& pair, const Pose& expected) {
  return corrected(pair, confirmed(pair, expected));
}

}  // namespace correlate::align
