#pragma once

#include "find/find.h"
#include "image/raster.h"

namespace correlate::find {

// The pattern at every level of reduction, for searches that turn and scale it. Each level has a rim without
// weight, so that pixels which the scene would mix with their surroundings count for little. For
// `edges`, a level holds directions.
class Model {
 public:
  Model(const Comparison& comparison, double gain);

  [[nodiscard]] const Rect& rect() const { return rect_; }
  [[nodiscard]] int levels() const { return static_cast<int>(levels_.size()); }
  // The level of the scene at which a copy of this scale has just enough pixels to be told from chance.
  [[nodiscard]] int search_level(double scale) const;
  // The pattern's level whose pixels are nearest in size to those of the scene's.
  [[nodiscard]] int level_for(double scale, int scene_level) const;
  [[nodiscard]] const Raster& level(int level) const { return levels_[level]; }
  // The same without the rim, and with the pattern's own weights.
  [[nodiscard]] const Raster& plain(int level) const { return plain_[level]; }
  // The root mean square of its pixels' distances from their middle.
  [[nodiscard]] double spread() const { return spread_; }

 private:
  void reduce_edges(const EdgePattern& pattern);

  Rect rect_;
  std::vector<Raster> levels_, plain_;
  std::vector<double> counts_;
  int steady_levels_ = 1;
  double spread_ = 0;
};

// With next to no weight on the outermost pixels, which a scene mixes with their surroundings unless they lie
// exactly on its own.
Raster without_rim(const Raster& drawn);

}  // namespace correlate::find
