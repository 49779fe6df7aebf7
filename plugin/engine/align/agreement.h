#pragma once

#include "align/search.h"
#include "align/slope_sums.h"

namespace correlate::align {

// How well the slopes of two pictures agree under a pose, with each cell at about the same contrast.
struct Agreement {
  double overall = 0;  // their correlation
  // The same, along the direction in which it is lowest. Unrelated pictures can agree across a horizon or
  // lines of text, but not along them.
  double weakest = 0;
  // That, weighed by the number of pixels that the detail amounts to, and over its scatter from cell to cell.
  double evidence = 0, steadiness = 0;

  double noise = 0;  // the misfit of the cells that fit better than most

  [[nodiscard]] double misfit() const { return 1 - overall; }
};

// The two frames at one level of the fixed one, under poses of about one scale.
class Meeting {
 public:
  // It looks at no more than `most_cells`, spread over the overlap where the detail is.
  Meeting(const Pair& pair, const Pose& pose, int level, int most_cells, int side = 32);

  [[nodiscard]] Refined refine(const Pose& pose, double tolerance, Freedom freedom) const;
  [[nodiscard]] Agreement agreement(const Pose& pose) const;
  // The evidence along the motion that has least, turning and scaling included.
  [[nodiscard]] double grip(const Pose& pose) const;

 private:
  [[nodiscard]] std::vector<CellSums> sums(const Pose& pose, const std::function<void(Cell&)>& prepare) const;
  [[nodiscard]] Pose to_moving(const Pose& pose) const {
    return pose.inverse().between_levels(level_, moving_level_);
  }

  const Pair& pair_;
  int level_, moving_level_;
  Raster fixed_, moving_;
  std::vector<Rect> cells_;
};

// The pixels that have weight in both frames, as a share of the smaller frame's.
double overlap_of(const Pair& pair, const Pose& pose);
// With `slack` pixels of shift to spare, and needing only `share` of the least overlap.
std::optional<Failure> broken_limit(const Pair& pair, const Pose& pose, double slack = shift_slack,
                                    double share = 0.995);

}  // namespace correlate::align
