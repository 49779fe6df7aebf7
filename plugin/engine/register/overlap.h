#pragma once

#include "register/frame_pair.h"
#include "register/refine.h"
#include "register/verify.h"

namespace correlate::registration {

// How densely an overlap is measured.
struct Sampling {
  int most_patches;
  int side = 32;
};

// The patches on which two frames are compared at one level of the fixed frame. Its arguments and results are
// in pixels of the full-size frames.
class Overlap {
 public:
  Overlap(const FramePair& pair, const Transform& transform, int level, Sampling sampling,
          Photometry photometry);

  // A `steering` fit is only the start for the next level, so it may stop sooner than the `final` one.
  enum class Aim { steering, final };
  [[nodiscard]] Refined refine(const Transform& start, Aim aim, bool search = false) const;
  [[nodiscard]] Verification verify(const Transform& transform, MotionModel model) const;

 private:
  const FramePair& pair_;
  int level_, moving_level_ = 0;
  Patches patches_;
};

}  // namespace correlate::registration
