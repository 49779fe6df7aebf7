#include "register/candidate.h"

namespace correlate::registration {
namespace {

using Aim = Overlap::Aim;

// In nats. A candidate is trusted from `trusted_evidence`, which unrelated pictures should not reach;
// tests/bench/align_quality.py checks that. Under `promising_evidence`, finer levels are not tried.
constexpr double trusted_evidence = 14;
constexpr double promising_evidence = 2;
// A proposal is not refined if its agreement is under `least_correlation`, or under `rival_share` of the best
// trusted candidate's.
constexpr double least_correlation = 0.1, rival_share = 0.35;
// A candidate with `blurred_agreement` but little evidence may be of blurred frames, and is verified at
// coarser levels too. With `settled_agreement`, its patches are near enough to need no search.
constexpr double blurred_agreement = 0.7, settled_agreement = 0.9;
// Two fits that coincide somewhere are the same answer, unless they are this many times their misfit apart
// elsewhere.
constexpr double misfits_apart = 10;
// Nothing is verified at a level with fewer pixels.
constexpr double least_level_count = 1000;

constexpr Sampling screening{48}, steering{96}, finishing{320}, scrutiny{2500};
// For noisy frames. Larger patches average more pixels, and less of a smooth edge is absorbed by fitting
// their brightness and contrast.
constexpr Sampling in_noise{256, 64};
// Under parallax, more patches improve the fit and more precise ones do not. So if the misfit is gross and
// the error over `gross_error` pixels of the level, refinement ends on many small patches, at the first level
// with about `parallax_count` pixels.
constexpr Sampling under_parallax{1000, 16};
constexpr double gross_error = 0.5, parallax_count = 600'000;
// In pixels of the level. Over `misfit_to_search`, patches are searched for. Over `misfit_out_of_reach`, the
// search loses many of them and so underestimates the misfit, and the coarser level's is kept if it is
// larger.
constexpr double misfit_to_search = 1, misfit_out_of_reach = 4;
// In pixels. An error under `fine_error` is not worth more work. Over `coarse_error`, a coarser level, which
// has less noise, may give a better fit.
constexpr double fine_error = 0.013, coarse_error = 0.1;
// Focus is matched at several levels, and the lowest of several noisy error estimates is biased low. So such
// a fit is taken only if its error is under this share of the plain fit's.
constexpr double defocus_margin = 0.45;
// In pixels. A transform this near to one that moves whole pixels is rounded to it, if that fits no worse.
constexpr double snapping_distance = 0.03;
// No frame is taken to be enlarged or reduced by more, along any direction.
constexpr double largest_stretch = 10;

bool is_plausible(const FramePair& pair, const Transform& transform) {
  const Spot middle = centre_of(pair.shared_by(transform));
  const Spot across = transform.step_at(middle, 1), down = transform.step_at(middle, {0, 1});
  // The singular values are the sum and the difference of these.
  const double similar = std::abs(across - Spot(0, 1) * down) / 2,
               skewed = std::abs(across + Spot(0, 1) * down) / 2;
  return transform.depth_at(middle) > 0 && similar + skewed < largest_stretch &&
         similar - skewed > 1 / largest_stretch;
}

// At finer levels, the moving frame would be enlarged and add no detail.
int finest_level(const FramePair& pair, const Transform& transform) {
  return std::max(std::ilogb(1.2 * transform.scale_at(centre_of(pair.shared_by(transform)))), 0);
}

// Whether `fit` is about as precise as `other`, or better. If it has more parameters, they may at most double
// its error.
bool is_surer(const Fit& fit, const Fit& other) {
  return fit.richest_error && fit.richest_error <= 1.05 * other.richest_error.value_or(HUGE_VAL) &&
         fit.error <= 2 * other.error.value_or(HUGE_VAL);
}

}  // namespace

Candidate::Candidate(const FramePair& pair, const Proposal& proposal, double to_rival)
    : refined_{{proposal.transform, pair.model}},
      photometry_{proposal.inverted, true},
      prior_(proposal.prior),
      level_(proposal.level),
      best_level_(level_) {
  if (!is_plausible(pair, transform())) return;
  best_level_ = level_ = std::max(level_, finest_level(pair, transform()));
  const Verification first =
      Overlap(pair, transform(), level_, screening, photometry_).verify(transform(), pair.model);
  verification_.agreement = first.agreement;
  if (first.agreement < std::max(least_correlation, rival_share * to_rival)) return;
  const Overlap overlap(pair, transform(), level_, steering, photometry_);
  refined_ = overlap.refine(transform(), level_ == 0 ? Aim::final : Aim::steering,
                            first.agreement < settled_agreement);
  defocus_ = refined_.defocus;
  verification_ =
      is_plausible(pair, transform()) ? overlap.verify(transform(), refined_.model) : Verification();
  // Blurred frames have too little fine detail to give evidence, but may give it at coarser levels.
  for (int level = level_ + 1; level <= pair.level_with(least_level_count) && !trusted() &&
                               verification_.agreement > blurred_agreement;
       ++level)
    verification_.evidence =
        std::max(verification_.evidence, Overlap(pair, transform(), level, steering, photometry_)
                                             .verify(transform(), refined_.model)
                                             .evidence);
}

bool Candidate::promising() const {
  return verification_.evidence >= promising_evidence;
}

bool Candidate::trusted() const {
  return evidence() >= trusted_evidence;
}

bool Candidate::same_as(const Candidate& other, const FramePair& pair) const {
  const double pixel = std::ldexp(1.0, std::max(level_, other.level_));
  if (pair.distance(transform(), other.transform()) >
      pixel + misfits_apart * std::max(refined_.misfit, other.refined_.misfit).value_or(0))
    return false;
  // The transforms of two things that move independently coincide nowhere.
  const Rect shared = pair.shared_by(transform());
  return std::ranges::any_of(
      cut(shared, {divide_up(shared.width, 12), divide_up(shared.height, 12)}), [&](const Rect& part) {
        return std::abs(transform()(centre_of(part)) - other.transform()(centre_of(part))) < pixel;
      });
}

bool Candidate::descend(const FramePair& pair) {
  const int finest = finest_level(pair, transform());
  if (at_end_ || level_ <= finest) return false;
  const double misfit = std::ldexp(refined_.misfit.value_or(0), -(--level_));
  const bool parallax = misfit > Refined::gross_misfit && refined_.error > std::ldexp(gross_error, level_) &&
                        level_ <= pair.level_with(parallax_count);
  const bool last = level_ == finest || parallax;
  const Sampling sampling = parallax ? under_parallax : last ? finishing : steering;
  const Overlap overlap(pair, transform(), level_, sampling, photometry_);
  Refined finer = overlap.refine(transform(), last ? Aim::final : Aim::steering, misfit > misfit_to_search);
  at_end_ = (finer.correlation < least_correlation && !finer.misfit) || !finer.richest_error ||
            !is_plausible(pair, finer.transform);
  if (at_end_) return false;
  at_end_ = last;
  defocus_ = std::max(defocus_, finer.defocus);
  if (misfit > misfit_out_of_reach || !finer.misfit) finer.misfit = std::max(refined_.misfit, finer.misfit);
  refined_ = finer;
  best_level_ = level_;
  if (!trusted())
    verification_ = std::ranges::max(verification_, overlap.verify(transform(), refined_.model), {},
                                     &Verification::evidence);
  return true;
}

void Candidate::finish(const FramePair& pair) {
  while (descend(pair)) {
  }
  // Before the fits for noise, which could move a copy too far from whole pixels to be snapped.
  snap(pair);
  if (transform().snapped(pair.moving.bounds(), 0)) return;
  if (refined_.misfit < std::ldexp(Refined::gross_misfit, best_level_)) allow_for_noise(pair);
  if (defocus_ > Refined::clear_defocus) allow_for_defocus(pair);
  refined_.defocus = defocus_;
  snap(pair);
}

// An exact copy should get an exact transform, but rounding and local changes leave its estimate slightly
// off.
void Candidate::snap(const FramePair& pair) {
  const std::optional<Transform> whole = transform().snapped(pair.shared_by(transform()), snapping_distance);
  if (!whole) return;
  if (pair.distance(*whole, transform()) > snapping_distance / 10) {
    const Overlap overlap(pair, *whole, 0, steering, photometry_);
    if (overlap.verify(*whole, {}).best_agreement < overlap.verify(transform(), {}).best_agreement - 1e-7)
      return;
  }
  refined_.transform = *whole;
  refined_.model = whole->is_shift() ? models::shift : models::rigid;
}

void Candidate::allow_for_noise(const FramePair& pair) {
  while (refined_.error > coarse_error && best_level_ < pair.level_with(measurable_count)) {
    const Refined coarser =
        Overlap(pair, transform(), best_level_ + 1, finishing, photometry_).refine(transform(), Aim::final);
    if (!is_surer(coarser, refined_)) break;
    refined_ = coarser;
    ++best_level_;
  }
  for (int level = best_level_; level >= std::max(level_, best_level_ - 1) && refined_.error > fine_error;
       --level) {
    const Refined wide =
        Overlap(pair, transform(), level, in_noise, photometry_).refine(transform(), Aim::final);
    if (!is_surer(wide, refined_)) return;
    static_cast<Fit&>(refined_) = wide;
  }
}

// Refines again with the focus of each patch matched. Each level is tried, since only a coarse one can match
// a wide blur.
void Candidate::allow_for_defocus(const FramePair& pair) {
  const Photometry defocused{photometry_.inverted, true, true};
  double to_beat = defocus_margin * refined_.richest_error.value_or(0);
  for (int level = level_, last = pair.level_with(least_level_count); level <= last && to_beat > fine_error;
       ++level) {
    const Refined matched =
        Overlap(pair, transform(), level, steering, defocused).refine(transform(), Aim::final);
    if (matched.richest_error.value_or(HUGE_VAL) >= to_beat) continue;
    refined_ = matched;
    to_beat = *matched.richest_error;
  }
}

Verification Candidate::scrutinise(const FramePair& pair, int level) const {
  return Overlap(pair, transform(), level, scrutiny, photometry_).verify(transform(), refined_.model);
}

}  // namespace correlate::registration
