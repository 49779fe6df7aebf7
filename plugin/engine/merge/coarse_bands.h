#pragma once

#include "merge/plan.h"

namespace correlate::merge {

// The weighted mean of frames in the bands that no tile can hold. All is at the top level.
class CoarseBands {
 public:
  explicit CoarseBands(const Stack& stack);

  // In the order of the stack. Both are 0 beyond their bounds. The mean takes the picture with `change`
  // added.
  void add(const Raster& picture, const Raster& weights, const std::optional<Raster>& change = {});
  // Gives each frame the offsets that take it to that mean.
  void finish(Plan& plan);

 private:
  Rect canvas_;
  std::vector<Raster> pictures_;
  std::vector<Raster> sums_;  // of each level, with their weights
};

}  // namespace correlate::merge
