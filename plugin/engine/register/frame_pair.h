#pragma once

#include "correlate/correlator.h"
#include "register/explanation.h"
#include "register/frame.h"
#include "register/patch.h"

namespace correlate::registration {

// In pixels. A shift may exceed its limit by this much, so that noise does not reject one at the limit.
constexpr double shift_slack = 0.25;

// What a transform may be.
struct Constraints {
  MotionModel model;
  double negligible = 0;    // in pixels: a simpler model is taken if it comes this near
  Transform home{};         // where the moving frame lies now
  double reach = HUGE_VAL;  // how far from there its centre may go, along either axis
  double min_overlap = 0;
};

// Two frames to be registered, and the device to do it on. Transforms take `moving` onto `fixed`.
struct FramePair : Constraints {
  Correlator& correlator;
  const Control& control;
  Frame &fixed, &moving;
  Explanation* explanation = nullptr;  // filled in if it is given

  [[nodiscard]] FramePair with(Frame& other_fixed, Frame& other_moving) const {
    return {*this, correlator, control, other_fixed, other_moving, explanation};
  }
  // The bounds of the overlap under a transform, in `moving`.
  [[nodiscard]] Rect shared_by(const Transform& transform) const;
  // How far a transform takes the centre of `moving` from home.
  [[nodiscard]] Spot move_of(const Transform& transform) const {
    return transform(centre_of(moving.bounds())) - home(centre_of(moving.bounds()));
  }
  // The largest distance between the two transforms, over the overlap under `a`.
  [[nodiscard]] double distance(const Transform& a, const Transform& b) const {
    return a.distance_to(b, shared_by(a));
  }
  // As a share of the smaller frame.
  [[nodiscard]] double overlap(const Transform& transform) const;
  // `slack` is how many pixels the transform may yet change by.
  [[nodiscard]] std::optional<Failure> broken_limit(const Transform& transform, double slack = 0) const;

  // The coarsest level at which the smaller frame still has about `count` pixels.
  [[nodiscard]] int level_with(double count) const;
  // The level at which trying every shift is quick, if the smaller frame allows.
  [[nodiscard]] int search_level() const;
};

// A transform worth a closer look, good to about a pixel of `level` of the fixed frame.
struct Proposal {
  Transform transform;
  int level = 0;
  double strength = 0;  // comparable only with others from the same proposer
  bool inverted = false;
  double prior = 0;  // in nats: added to its evidence, if the search found nothing else like it
};
using Proposals = std::vector<Proposal>;

}  // namespace correlate::registration
