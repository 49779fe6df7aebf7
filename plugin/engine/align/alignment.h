#pragma once

#include "align/frame_store.h"
#include "register/flexible.h"
#include "register/register_pair.h"

namespace correlate::align {

using registration::Effort;
using registration::FramePair;
using registration::Outcome;
using registration::Registration;

// A frame that a layer was measured against.
struct Partner {
  Frame& frame;
  Warp warp;  // onto the reference
  Registration measured;
};

// What stacks and mosaics share. A layer's pose takes it onto the reference, both in their own coordinates.
class Alignment {
 public:
  Alignment(Correlator& correlator, const Layers& given, const Options& chosen, const Control& control);

  [[nodiscard]] int count() const { return static_cast<int>(layers.places.size()); }
  [[nodiscard]] MotionModel model() const;
  // The transform of a layer onto another as they lie now.
  [[nodiscard]] Transform home(int index, int onto) const;
  // `moves` is how many of the two layers may move.
  FramePair pair(Frame& fixed, Frame& moving, const Transform& home, int moves = 1);
  // The pair of the layer `index` onto another, set to record its one registration if the options ask for
  // that.
  FramePair explained(FramePair pair, int index, int onto);
  void tell(double done);

  // The pose as the options allow it to be applied.
  [[nodiscard]] Transform constrained(int index, const Transform& pose) const;
  // Finishes and scores a layer. It is scored against the first of its partners, and bent onto all of them.
  Placement place(int index, const Transform& pose, std::span<const Partner> partners);
  // Of a layer that has been placed, onto the reference.
  [[nodiscard]] const Warp& warp_of(int index) const { return warps_[index]; }

  const Layers& layers;
  const Options& options;
  FrameStore frames;
  OnPlaced on_placed;
  std::map<int, std::vector<Attempt>> attempts;  // by layer

 private:
  [[nodiscard]] registration::Bent bend(int index, const Transform& pose, std::span<const Partner> partners);
  // A score holds its frames until it is computed, so only the last few may wait.
  Lazy<double> score_of(int index, const Partner& partner, const Transform& from_partner);

  std::vector<Warp> warps_;
  std::deque<std::pair<Lazy<double>, std::size_t>> postponed_;
  std::size_t postponed_bytes_ = 0;
  Correlator& correlator_;
  const Control& control_;
  // The many small correlations leave the progress bar where it is.
  Control quiet_;
  double done_ = 0;
};

}  // namespace correlate::align
