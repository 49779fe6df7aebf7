#include "align/candidate.h"

namespace correlate::align {
namespace {

constexpr int cells_to_screen = 48, cells_to_steer = 96, cells_to_finish = 256;
// Larger cells take in more pixels, and lose less of a smooth edge to their own brightness and contrast.
constexpr int side_in_noise = 64;
constexpr double usual_doubt = 0.15;  // in pixels of the level

// Chance gives a grip of about 1, and of a few after refining.
constexpr double least_grip = 7;

// Empirical, with a margin over what thousands of unrelated pairs reach; tests/bench/align_quality.py checks
// them. The smaller the overlap, the more parts of the frames there were for chance to choose from.
bool convinces(const Agreement& agreement, double overlap, double leniency) {
  const double needed = 26 - 14 * std::clamp(2 * overlap - 0.8, 0.0, 1.0);
  return agreement.weakest * leniency >= 0.25 && agreement.evidence * leniency >= needed &&
         agreement.steadiness * leniency >= 7;
}

// Allowing for uneven lighting costs precision, so that is tried only if the cells disagree by over `doubt`
// pixels, and taken only where it changes the answer.
Refined refined_at(const Meeting& meeting, const Pair& pair, const Pose& pose, double tolerance,
                   double doubt) {
  Freedom freedom = pair.freedom();
  const Refined plain = meeting.refine(pose, tolerance, freedom);
  if (plain.error < doubt) return plain;
  freedom.shading = true;
  const Refined shaded = meeting.refine(pose, tolerance, freedom);
  return plain.pose.distance_to(shaded.pose, pair.shared_by(pose)) > 3 * shaded.error ? shaded : plain;
}

// Two estimates, each weighed by how sure it is. They come from the same pixels, so the blend is no surer.
Refined blended(const Refined& a, const Refined& b, const Rect& area) {
  if (a.error == 0 || b.error == 0) return b;
  const double share = std::pow(a.error, 2) / (std::pow(a.error, 2) + std::pow(b.error, 2));
  const Spot centre = centre_of(area);
  return {Pose::taking(centre, a.pose(centre) + share * (b.pose(centre) - a.pose(centre)),
                       a.pose.turn * std::pow(b.pose.turn / a.pose.turn, share)),
          std::min(a.error, b.error)};
}

}  // namespace

Candidate::Candidate(const Pair& pair, const Guess& guess) : pose(guess.pose) {
  Agreement& agreement = levels_[guess.level] =
      Meeting(pair, pose, guess.level, cells_to_screen).agreement(pose);
  if (agreement.overall < 0.1) return;
  overlap_ = overlap_of(pair, pose);
  const Meeting meeting(pair, pose, guess.level, cells_to_steer);
  const Refined refined =
      refined_at(meeting, pair, pose, 0.02, promising() ? usual_doubt * (1 << guess.level) : HUGE_VAL);
  pose = refined.pose;
  error = refined.error;
  agreement = meeting.agreement(pose);
}

void Candidate::pursue(const Pair& pair, const std::function<bool(const Pose&, int level)>& known) {
  for (int level = std::max(levels_.begin()->first - 1, 0); level >= 0; --level) {
    const Meeting meeting(pair, pose, level, level == 0 ? cells_to_finish : cells_to_steer);
    Refined refined = refined_at(meeting, pair, pose, level == 0 ? 0.002 : 0.05, usual_doubt * (1 << level));
    const Agreement& agreement = levels_[level] = meeting.agreement(refined.pose);
    if (agreement.overall < 0.1) break;
    if (known(refined.pose, level)) return levels_.clear();
    if (trusted() && refined.error > 0.015 * (1 << level) && (level == 0 || agreement.overall < 0.8)) {
      const Meeting wide(pair, refined.pose, level, cells_to_finish, side_in_noise);
      refined = blended(refined, refined_at(wide, pair, refined.pose, 0.005, 0), pair.shared_by(pose));
    }
    // In a blurred or noisy picture, a finer level can know less.
    if (error > 0 && refined.error > 1.5 * error) continue;
    pose = refined.pose;
    error = refined.error;
  }
  // The estimate for a copy is off only by rounding, and by what else has changed in the picture.
  const Rect shared = pair.shared_by(pose);
  if (const auto whole = pose.snapped(shared, 0.02); whole && levels_.contains(0)) {
    const Meeting meeting(pair, *whole, 0, cells_to_steer);
    if (pose.distance_to(*whole, shared) < 0.002 ||
        meeting.agreement(*whole).misfit() <= meeting.agreement(pose).misfit() + 1e-7)
      pose = *whole;
  }
}

bool Candidate::promising() const {
  return convinces(levels_.begin()->second, overlap_, 2.5);
}

bool Candidate::trusted() const {
  return std::ranges::any_of(levels_,
                             [&](const auto& level) { return convinces(level.second, overlap_, 1); });
}

bool Candidate::may_have_slid(const Pair& pair) const {
  if (!pair.freedom().angle) return false;
  return error > std::max(1.0, 0.002 * radius_of(pair.shared_by(pose))) ||
         std::ranges::none_of(levels_, [&](const auto& level) {
           return Meeting(pair, pose, level.first, cells_to_steer).grip(pose) >= least_grip;
         });
}

double Candidate::evidence() const {
  double most = 0;
  for (const auto& [level, agreement] : levels_) most = std::max(most, agreement.evidence);
  return most;
}

double Candidate::least_misfit() const {
  double least = 1;
  for (const auto& [level, agreement] : levels_) least = std::min(least, agreement.misfit());
  return least;
}

int Candidate::telling_level() const {
  return std::ranges::min_element(levels_, {},
                                  [](const auto& level) { return std::max(level.second.misfit(), 0.5); })
      ->first;
}

}  // namespace correlate::align
