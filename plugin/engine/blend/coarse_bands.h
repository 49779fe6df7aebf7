#pragma once

#include "image/raster.h"

namespace correlate::blend {

// Blends reduced pictures band by band, after Burt and Adelson: the broader a feature, the wider the zone
// over which one picture gives way to the next.
class CoarseBands {
 public:
  // The pictures are halved until a side is under `least_side`.
  CoarseBands(const Rect& canvas, int colours, int least_side = 3);

  // Both count as 0 beyond their bounds.
  void add(const Raster& picture, const Raster& weights);
  // The blend of all the bands from `level` up, at that level.
  [[nodiscard]] Raster blend(int level = 0) const;

 private:
  Rect canvas_;
  std::vector<Raster> sums_;  // of each level, with their weights
};

}  // namespace correlate::blend
