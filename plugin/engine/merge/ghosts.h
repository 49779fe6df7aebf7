#pragma once

#include "core/control.h"
#include "image/raster.h"
#include "tones/model.h"

namespace correlate::merge {

// The most pixels of the thumbnails that are compared; with fewer, a bird or a wire would go unnoticed. And
// the most cells that are labelled.
constexpr std::size_t compared_pixels = 1'600'000, ghost_cells = 200'000;

// A frame's thumbnail, which has weights and covers the canvas, and the same halved `levels` times.
struct View {
  View(const Raster& picture, const Rect& canvas, int times);

  Raster fine, cells;
  int levels;
};

// How a frame differs from its partner, cell by cell.
class Difference {
 public:
  // `gain` is what the model turns the partner's tones into the frame's by.
  Difference(const View& frame, const View& partner, const tones::Model& model, const tones::Colour& gain);

  // 1 where the two show different things, and else 0.
  [[nodiscard]] Raster ghosts(const Control& control) const;
  // As Guidance has them, so that the partner continues the frame where that is not `trusted`.
  [[nodiscard]] Raster gains(const Raster& trusted) const;

 private:
  [[nodiscard]] Raster evidence() const;

  const View &frame_, &partner_;
  const tones::Model& model_;
  tones::Colour gain_;
  Raster shared_, ratios_;
};

// 0 in and around the ghosts, and 1 far from them.
Raster clear_of(const Raster& ghosts);

}  // namespace correlate::merge
