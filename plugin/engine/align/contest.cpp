#include "align/contest.h"

#include "align/candidate.h"
#include "align/sweep.h"

namespace correlate::align {
namespace {

// Gathers the candidates of one pair and picks among them.
class Contest {
 public:
  Contest(const Pair& pair, const Pair& whole) : pair_(pair), whole_(whole) {}

  void search(Effort effort) {
    if (effort == Effort::last_resort) {
      if (pair_.freedom().angle && sweep_is_quick(pair_) && level_with(pair_, 5000) > 0)
        enter(sweep_poses(pair_, 2), 32);
      return;
    }
    const int level = search_level(pair_), coarse = std::min(level + 2, level_with(pair_, 2500));
    enter(search_shifts(pair_, level));
    // Where noise drowns the fine detail, a smaller picture is a better one.
    if (!settled() && coarse > level) enter(search_shifts(pair_, coarse));
    if (!settled() && pair_.freedom().angle) try_small_angles(std::min(level + 1, coarse));
    if (!settled() || trusted_.size() > 1) enter({pair_.home, level});
    if (effort == Effort::thorough) {
      if (pair_.freedom().angle && (trusted_.empty() || (!settled() && sweep_is_quick(pair_))))
        enter(sweep_poses(pair_), trusted_.empty() ? 24 : 8);
      for (int finer = level - 1; trusted_.empty() && finer >= 0 && affordable(finer); --finer)
        enter(search_shifts(pair_, finer));
    }
    if (trusted_.size() > 1) {
      int finest = level;
      while (finest > 0 && affordable(finest - 1)) --finest;
      enter(search_best_fits(pair_, finest));
    }
    // A pattern finer than the search's pixels has equal answers that it could not see.
    if (level > 0 && (trusted_.size() > 1 || (trusted_.empty() && effort == Effort::thorough)))
      enter(search_near_home(pair_));
  }

  // Returns whether the guess has led to a new trusted candidate.
  bool enter(const Guess& guess) {
    if (is_known(guess.pose, guess.level)) return false;
    Candidate candidate(pair_, guess);
    if (!candidate.promising() || is_known(candidate.pose, guess.level)) return false;
    const std::optional<Failure> breach =
        broken_limit(whole_, candidate.pose, std::ldexp(1.0, guess.level), 0.8);
    if (breach && (!trusted_.empty() || failure_ >= breach)) return false;
    candidate.pursue(pair_, [this](const Pose& pose, int level) { return is_known(pose, level); });
    if (!candidate.trusted() || is_known(candidate.pose, 0) || is_sensor_pattern(candidate) ||
        candidate.may_have_slid(pair_))
      return false;
    if (const auto failure = broken_limit(whole_, candidate.pose)) {
      failure_ = std::max(failure_, *failure);
      return false;
    }
    trusted_.push_back(candidate);
    return true;
  }

  Verdict decide() {
    if (trusted_.empty()) return failure_;
    if (trusted_.size() == 1) return link_of(trusted_[0], true);
    drop_beaten_identity();
    const Candidate leader = std::ranges::max(trusted_, {}, &Candidate::evidence);
    std::erase_if(trusted_, [&](const Candidate& rival) {
      return rival.evidence() < leader.evidence() / 2 && rival.least_misfit() > 0.1;
    });
    std::ranges::stable_sort(trusted_, {},
                             [&](const Candidate& one) { return std::norm(pair_.move_of(one.pose)); });

    // Rivals may differ in a few pixels only, as the rows of a list do, so this looks at nearly all of them.
    constexpr int cells_to_decide = 2500;
    constexpr double exact = 1e-6;
    std::vector<double> misfits;
    double noise = 1;
    const int level = leader.telling_level();
    for (const Candidate& rival : trusted_) {
      const Agreement agreement = Meeting(pair_, rival.pose, level, cells_to_decide).agreement(rival.pose);
      noise = std::min(noise, agreement.noise);
      misfits.push_back(agreement.misfit());
      if (misfits.size() > 1 && misfits.front() < exact && misfits.back() < exact) break;
    }
    const double least = std::ranges::min(misfits);
    const auto equal = [&](double misfit) { return misfit <= 1.25 * least + exact; };
    const bool unique = std::ranges::count_if(misfits, equal) == 1;
    // In a picture that repeats itself, a misfit beyond the noise says that these are other rows.
    const bool close_rival = std::ranges::count_if(misfits, [&](double misfit) {
                               return misfit < 0.3 && misfit - noise < 4 * (least - noise);
                             }) > 1;
    if ((!unique && least > 0.3) || (close_rival && least > 3 * noise + 10 * exact))
      return Failure::ambiguous;
    return link_of(trusted_[std::ranges::find_if(misfits, equal) - misfits.begin()], unique);
  }

 private:
  static Link link_of(const Candidate& winner, bool unique) {
    return {winner.pose, winner.error, winner.evidence(), unique};
  }

  // Whether a candidate fits so well that other kinds of search need not be tried.
  [[nodiscard]] bool settled() const {
    return std::ranges::any_of(trusted_, [](const Candidate& one) { return one.least_misfit() < 0.1; });
  }

  [[nodiscard]] bool affordable(int level) const {
    const Rect a = at_level(pair_.fixed.bounds(), level), b = at_level(pair_.moving.bounds(), level);
    return Size{a.width + b.width, a.height + b.height}.area() < 10'000'000;
  }

  // Stops after `patience` guesses in a row have led nowhere, or a few have shown that the picture repeats.
  void enter(const std::vector<Guess>& guesses, int patience) {
    const std::size_t most = trusted_.size() + 5;
    for (int failures = 0; const Guess& guess : guesses) {
      failures =
          enter(guess) ? 0 : failures + (settled() && guess.strength < guesses[0].strength / 2 ? 2 : 1);
      if (failures >= patience || trusted_.size() == most) return;
    }
  }

  void enter(const Peaks& peaks) {
    enter(peaks.strongest, 6);
    if (trusted_.size() > 1) enter(peaks.nearest, 6);
  }

  void try_small_angles(int level) {
    constexpr double widest = 7.5;
    const double radius =
        std::ldexp(std::min(radius_of(pair_.fixed.bounds()), radius_of(pair_.moving.bounds())), -level);
    const int steps = static_cast<int>(std::ceil(widest * degree * radius / 4));
    std::vector<Guess> guesses;
    for (int step = -steps; step <= steps; ++step) {
      const std::vector<Guess> found = search_shifts(pair_, level, widest * step / steps).strongest;
      guesses.insert(guesses.end(), found.begin(),
                     found.begin() + std::min<std::ptrdiff_t>(std::ssize(found), 4));
    }
    std::ranges::stable_sort(guesses, std::greater(), &Guess::strength);
    enter(guesses, 6);
  }

  [[nodiscard]] bool is_known(const Pose& pose, int level) const {
    const Rect shared = pair_.shared_by(pose);
    return std::ranges::any_of(trusted_, [&](const Candidate& known) {
      return known.pose.distance_to(pose, shared) < std::ldexp(1.5, level);
    });
  }

  // Frames of one camera agree with no shift at all in its dust, vignette and pattern of noise. Those fade
  // as the frames are reduced, and the picture does not.
  [[nodiscard]] bool is_identity(const Candidate& candidate) const {
    return whole_.fixed.bounds() == whole_.moving.bounds() &&
           candidate.pose.distance_to({}, pair_.fixed.bounds()) < 1;
  }
  [[nodiscard]] double misfit_when_small(const Candidate& candidate) const {
    return Meeting(pair_, candidate.pose, level_with(pair_, 3000), 256).agreement(candidate.pose).misfit();
  }
  [[nodiscard]] bool is_sensor_pattern(const Candidate& candidate) const {
    return is_identity(candidate) &&
           misfit_when_small(candidate) > std::max(0.6, candidate.least_misfit() + 0.1);
  }
  void drop_beaten_identity() {
    const auto identity =
        std::ranges::find_if(trusted_, [&](const Candidate& one) { return is_identity(one); });
    if (identity == trusted_.end()) return;
    const double misfit = misfit_when_small(*identity);
    if (misfit > 0.1 && std::ranges::any_of(trusted_, [&](const Candidate& one) {
          return misfit_when_small(one) < 0.7 * misfit;
        }))
      trusted_.erase(identity);
  }

  const Pair &pair_, &whole_;
  std::vector<Candidate> trusted_;
  Failure failure_ = Failure::no_match;
};

}  // namespace

Verdict contest(const Pair& pair, const Pair& whole, Effort effort) {
  Contest contest(pair, whole);
  contest.search(effort);
  return contest.decide();
}

Verdict confirmed(const Pair& pair, const Pose& expected) {
  Contest contest(pair, pair);
  contest.enter({expected, std::min(search_level(pair), 3)});
  return contest.decide();
}

}  // namespace correlate::align
