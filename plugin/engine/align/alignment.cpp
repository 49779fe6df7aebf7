#include "align/alignment.h"

#include "geometry/coverage.h"
#include "register/overlap_score.h"

namespace correlate::align {

Alignment::Alignment(Correlator& correlator, const Layers& given, const Options& chosen,
                     const Control& control)
    : layers(given),
      options(chosen),
      frames(given, chosen.arrangement, control),
      correlator_(correlator),
      control_(control),
      quiet_{control.stop, [this](Phase phase, double) { control_.tell(phase, done_); }} {}

MotionModel Alignment::model() const {
  // In the order of Motion. A move along one axis is measured along both, and then constrained.
  constexpr std::array of_motion{models::shift, models::rigid,  models::similarity,  models::shift,
                                 models::shift, models::affine, models::perspective, models::perspective};
  return options.whole_pixels ? models::shift : of_motion.at(static_cast<int>(options.motion));
}

Transform Alignment::home(int index, int onto) const {
  const Rect &own = layers.places[index], &other = layers.places[onto];
  return Transform::translation(spot_of({own.x - other.x, own.y - other.y}));
}

FramePair Alignment::pair(Frame& fixed, Frame& moving, const Transform& home, int moves) {
  return {{model(), options.motion == Motion::automatic ? whole_pixel_tolerance : 0, home,
           options.max_shift > 0 ? moves * options.max_shift : HUGE_VAL, options.min_overlap},
          correlator_,
          quiet_,
          fixed,
          moving};
}

void Alignment::tell(double done) {
  control_.check();
  control_.tell(Phase::correlating, done_ = std::max(done_, done));
}

Transform Alignment::constrained(int index, const Transform& pose) const {
  if (model() != models::shift) return pose;
  Spot shift = pose.shift();
  if (options.motion == Motion::horizontal) shift.imag(home(index, layers.reference).shift().imag());
  if (options.motion == Motion::vertical) shift.real(home(index, layers.reference).shift().real());
  return Transform::translation(options.whole_pixels ? rounded(shift) : shift);
}

Placement Alignment::place(int index, const Transform& pose, Frame& partner, const Transform& partner_pose,
                           const Registration& measured) {
  const Rect& place = layers.places[index];
  const Rect own{0, 0, place.width, place.height};
  const Transform allowed = constrained(index, pose);
  const Spot move = allowed(centre_of(own)) - home(index, layers.reference)(centre_of(own));
  if (options.max_shift > 0 &&
      std::max(std::abs(move.real()), std::abs(move.imag())) > options.max_shift + registration::shift_slack)
    return {Failure::too_far};

  const Transform from_partner =
      allowed.snapped(own, whole_pixel_tolerance).value_or(allowed).inverse().after(partner_pose);
  const Rect shared = covered_part(own, {partner.bounds(), from_partner}).bounds;
  const Rect& reference = layers.places[layers.reference];
  const auto on_canvas = [&](const Transform& transform) {
    return Transform::translation(spot_of({reference.x, reference.y}))
        .after(transform)
        .after(Transform::translation(-spot_of({place.x, place.y})));
  };
  // The options, or the rest of a mosaic, may keep the layer from where it was measured to be.
  const double strain = partner_pose.inverse().after(allowed).distance_to(measured.transform, shared);
  return {std::nullopt, on_canvas(allowed), on_canvas(allowed.similarity_over(shared.empty() ? own : shared)),
          overlap_score(partner.level(0), frames[index].level(0), from_partner, Measure::normalized).score,
          std::hypot(measured.misfit.value_or(measured.error.value_or(0)), strain)};
}

}  // namespace correlate::align
