#include "align/job.h"

#include "register/posed_score.h"

namespace correlate::align {

Job::Job(Correlator& correlator, const Layers& given, const Options& chosen, const Control& control)
    : layers(given),
      options(chosen),
      frames(given, chosen.arrangement, control),
      correlator_(correlator),
      control_(control),
      quiet_{control.stop, [this](Phase phase, double) { control_.tell(phase, done_); }} {}

Pose Job::home(int index, int onto) const {
  const Rect &own = layers.places[index], &other = layers.places[onto];
  return {1, spot_of({own.x - other.x, own.y - other.y})};
}

Pair Job::pair(Frame& fixed, Frame& moving, const Pose& home, int moves) {
  return {correlator_,
          quiet_,
          fixed,
          moving,
          options,
          home,
          options.max_shift > 0 ? moves * options.max_shift : HUGE_VAL};
}

void Job::tell(double done) {
  control_.check();
  control_.tell(Phase::correlating, done_ = std::max(done_, done));
}

Pose Job::constrained(int index, const Pose& pose) const {
  Pose allowed = pose;
  if (options.motion == Motion::horizontal) allowed.shift.imag(home(index, layers.reference).shift.imag());
  if (options.motion == Motion::vertical) allowed.shift.real(home(index, layers.reference).shift.real());
  if (options.whole_pixels) allowed.shift = rounded(allowed.shift);
  return allowed;
}

Placement Job::place(int index, const Pose& pose, Frame& partner, const Pose& partner_pose) {
  const Rect& place = layers.places[index];
  const Rect own{0, 0, place.width, place.height};
  const Pose allowed = constrained(index, pose);
  const Spot move = allowed(centre_of(own)) - home(index, layers.reference)(centre_of(own));
  if (options.max_shift > 0 &&
      std::max(std::abs(move.real()), std::abs(move.imag())) > options.max_shift + shift_slack)
    return {Failure::too_far, {}};

  const Pose applied = allowed.snapped(own, whole_pixel_tolerance).value_or(allowed);
  const double score = posed_score(partner.level(0), frames[index].level(0),
                                   applied.inverse().after(partner_pose), Measure::normalized)
                           .score;
  const Rect& reference = layers.places[layers.reference];
  const Pose to_canvas{1, spot_of({reference.x, reference.y})}, from_canvas{1, -spot_of({place.x, place.y})};
  return {std::nullopt, to_canvas.after(allowed).after(from_canvas), score};
}

}  // namespace correlate::align
