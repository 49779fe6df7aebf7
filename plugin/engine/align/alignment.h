#pragma once

#include "align/frame_store.h"
#include "align/pose_graph.h"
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

// The state and the steps that stacks and mosaics share. A layer's pose maps its own pixel coordinates to the
// reference's.
class Alignment {
 public:
  Alignment(Correlator& correlator, const Layers& given, const Options& chosen, const Control& control);

  [[nodiscard]] int count() const { return static_cast<int>(layers.places.size()); }
  [[nodiscard]] MotionModel model() const;
  // The initial transform of one layer onto another, from their offsets on the canvas.
  [[nodiscard]] Transform home(int index, int onto) const;
  // `moves` is how many of the two layers may move, 1 or 2. Each may move by the largest allowed shift.
  FramePair pair(Frame& fixed, Frame& moving, const Transform& home, int moves = 1);
  // If the options ask for explanations, makes the pair record its next registration as an attempt of the
  // layer `index` onto the layer `onto`.
  FramePair explained(FramePair pair, int index, int onto);
  void tell(double done);

  // The pose, restricted to one axis or rounded to whole pixels if the options say so.
  [[nodiscard]] Transform constrained(int index, const Transform& pose) const;
  // Turns a layer's pose into its placement. The score is against the first partner; a flexible warp is
  // fitted to all of them.
  Placement place(int index, const Transform& pose, std::span<const Partner> partners);
  // Places the layers of a graph, breadth first from the reference. `failure_of` is asked about the others.
  std::vector<Placement> place_all(const PoseGraph& graph, Span span,
                                   const std::function<Failure(int)>& failure_of);
  // Marks the reference, and hands over the attempts.
  std::vector<Placement> completed(std::vector<Placement> placements);
  // The warp of a placed layer onto the reference.
  [[nodiscard]] const Warp& warp_of(int index) const { return warps_[index]; }

  Layers layers;  // a copy, since another reference may be chosen
  const Options& options;
  FrameStore frames;
  OnPlaced on_placed;
  std::map<int, std::vector<Attempt>> attempts;  // by layer

 private:
  [[nodiscard]] bool may_bend() const {
    return options.motion == Motion::flexible || options.bends_if_better;
  }
  // The strongest edge first.
  std::vector<Partner> partners_of(int index, const PoseGraph& graph, const std::vector<Placement>& so_far);
  [[nodiscard]] registration::Bent bend(int index, const Transform& pose, std::span<const Partner> partners);
  // A lazy score keeps both frames in memory until it is computed, so the oldest are computed once the
  // pending ones exceed their budget.
  Lazy<double> score_of(int index, const Partner& partner, const Transform& from_partner);

  std::vector<Warp> warps_;
  std::deque<std::pair<Lazy<double>, std::size_t>> postponed_;
  std::size_t postponed_bytes_ = 0;
  Correlator& correlator_;
  const Control& control_;
  // For registration, whose many small correlations must not move the progress bar.
  Control quiet_;
  double done_ = 0;
};

}  // namespace correlate::align
