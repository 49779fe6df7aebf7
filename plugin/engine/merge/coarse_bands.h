#pragma once

#include "merge/plan.h"

namespace correlate::merge {

// Blends the bands of the pyramid that are too coarse for a tile, over the whole canvas. All rasters are at
// `top_level`.
class CoarseBands {
 public:
  explicit CoarseBands(const Stack& stack);

  // Call this for each frame in the order of the stack. `picture` and `weights` count as 0 beyond their
  // bounds. `change` is added to the picture before it is blended.
  void add(const Raster& picture, const Raster& weights, const std::optional<Raster>& change = {});
  // Gives each frame the offsets that turn its coarse bands into the blended ones.
  void finish(Plan& plan);

 private:
  Rect canvas_;
  std::vector<Raster> pictures_;
  std::vector<Raster> sums_;  // of each level, with their weights
};

}  // namespace correlate::merge
