#pragma once

#include "align/frames.h"
#include "align/match.h"

namespace correlate::align {

// What stacks and mosaics share. Their poses take a layer onto the reference, both in their own coordinates.
class Job {
 public:
  Job(Correlator& correlator, const Layers& given, const Options& chosen, const Control& control);

  [[nodiscard]] int count() const { return static_cast<int>(layers.places.size()); }
  // The pose of a layer on another as they lie now.
  [[nodiscard]] Pose home(int index, int onto) const;
  // `moves` is how many of the two layers may move.
  Pair pair(Frame& fixed, Frame& moving, const Pose& home, int moves = 1);
  void tell(double done);

  // The pose as the options allow it to be applied.
  [[nodiscard]] Pose constrained(int index, const Pose& pose) const;
  // Scores the layer against `partner`, which lies at `partner_pose`.
  Placement place(int index, const Pose& pose, Frame& partner, const Pose& partner_pose);

  const Layers& layers;
  const Options& options;
  Frames frames;

 private:
  Correlator& correlator_;
  const Control& control_;
  // The many small correlations leave the progress bar where it is.
  Control quiet_;
  double done_ = 0;
};

}  // namespace correlate::align
