#pragma once

#include "merge/plan.h"

namespace correlate::merge {

// Reduced frames on the canvas, as they look: in units of the plan's white, and through the stack's viewing
// curve. Each has weights, and may be empty.
class Thumbnails {
 public:
  // Sets the plan's white and level. The small thumbnails of all frames have at most `cells` pixels each.
  // Fine ones have at most `fine_pixels`; 0 if they are not needed.
  Thumbnails(Plan& plan, std::size_t cells, std::size_t fine_pixels, const Pacing& pacing);

  // At `small_level`, which is the plan's unless there are too many frames to hold that.
  std::vector<Raster> small;
  int small_level = 0, fine_level = 0;
  // It is read again if there was no room to keep it, and is given only once.
  Raster take_fine(int index);

  // How the frames differ in light. Only frames that lie side by side tell their shading.
  [[nodiscard]] tones::Model fit_tones(bool side_by_side) const;
  // Where a pixel of the canvas halved `level` times lies in a frame, as tones::Shading wants it.
  [[nodiscard]] Spot place_in(int index, Point pixel, int level) const;

 private:
  [[nodiscard]] Raster as_seen(const Raster& stored) const;

  const Plan& plan_;
  const Control& control_;
  std::vector<std::optional<Raster>> kept_;
  float ceiling_ = 1;
};

}  // namespace correlate::merge
