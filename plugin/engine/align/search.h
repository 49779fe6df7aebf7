#pragma once

#include <vector>

#include "align/align.h"
#include "align/frame.h"
#include "register/refine.h"

namespace correlate::align {

constexpr Freedom freedom_of(Motion motion) {
  return {motion == Motion::rigid || motion == Motion::similarity, motion == Motion::similarity};
}

// A layer that is just as far off as the limit may be measured a little farther.
constexpr double shift_slack = 0.25;

// Two frames to be registered, and the device to do it on. Poses take `moving` onto `fixed`.
struct Pair {
  Correlator& correlator;
  const Control& control;
  Frame &fixed, &moving;
  const Options& options;
  Pose home;     // where `moving` lies now
  double reach;  // how far from there it may go, along either axis

  [[nodiscard]] Freedom freedom() const { return freedom_of(options.motion); }
  [[nodiscard]] Pair with(Frame& other_fixed, Frame& other_moving) const {
    return {correlator, control, other_fixed, other_moving, options, home, reach};
  }
  // The part of `moving` around what a pose lays on `fixed`.
  [[nodiscard]] Rect shared_by(const Pose& pose) const {
    return intersection(moving.bounds(), pose.inverse().bounds_of(fixed.bounds()));
  }
  // How far a pose takes the centre of `moving` from home.
  [[nodiscard]] Spot move_of(const Pose& pose) const {
    return pose(centre_of(moving.bounds())) - home(centre_of(moving.bounds()));
  }
};

// A pose worth a closer look, good to about a pixel of `level` of the fixed frame.
struct Guess {
  Pose pose;
  int level = 0;
  double strength = 0;  // comparable within one search
};

// The coarsest level at which the smaller frame still has about `count` pixels.
int level_with(const Pair& pair, double count);
// The level at which trying every shift is quick, if the smaller frame allows.
int search_level(const Pair& pair);

// The plain sums of products of two layers of detail, on the device.
ScoreMap products_of(const Pair& pair, const SharedLayer& scene, const SharedLayer& pattern,
                     const Rect& placements);

struct Peaks {
  std::vector<Guess> strongest;  // in order
  std::vector<Guess> nearest;    // to home, of those not much weaker than the best
};

// Tries every shift within reach, with `moving` turned by `degrees`.
Peaks search_shifts(const Pair& pair, int level, double degrees = 0);
// For pictures that repeat themselves: the shifts at which the plain pixels fit best, however small the
// overlap.
Peaks search_best_fits(const Pair& pair, int level);
// Like search_shifts at full size, for the middle of the frames' overlap and shifts near home.
Peaks search_near_home(const Pair& pair);

}  // namespace correlate::align
