#pragma once

#include <cstdint>
#include <vector>

#include "image/raster.h"

namespace correlate::merge {

// How much of a frame counts at each place, at a reduced size. Beyond its bounds it goes on as at their edge.
class Guide {
 public:
  // All of it, everywhere.
  Guide() = default;
  // `shares` lies on the canvas halved `level` times. A share of 0 becomes `least`.
  Guide(const Raster& shares, int level, float least = 0);

  [[nodiscard]] int level() const { return level_; }
  // Row by row, or a single share if they are all alike.
  [[nodiscard]] std::vector<float> window(const Rect& cells) const;

 private:
  Rect bounds_{0, 0, 1, 1};
  int level_ = 0;
  float least_ = 0;
  std::vector<std::uint8_t> shares_{255};
};

}  // namespace correlate::merge
