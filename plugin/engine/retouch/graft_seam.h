#pragma once

#include "retouch/changes.h"

namespace correlate::retouch {

// Joins a source to a target around a selection, whose one channel says how far each pixel is selected.
class GraftSeam {
 public:
  // `usual` is the size of the differences that the colour map leaves where both show the same.
  GraftSeam(const Pairing& pairing, const tones::ColourMap& colours, const Raster& selection, float usual,
            std::size_t most_cells, const Control& control);

  // How visible the seam is. It can be compared between warps.
  [[nodiscard]] double cost() const { return cost_; }
  // What is added to the source, so that its light continues the target's across the seam.
  [[nodiscard]] Reduced offsets() const;
  // Of the target's pixels in `within`.
  [[nodiscard]] Raster mask(const Rect& within) const;

 private:
  [[nodiscard]] Reduced offsets_outside(const Raster& excluded, std::size_t most_cells) const;

  const Raster& selection_;
  float usual_;
  int reach_, level_;
  Raster differences_, taken_;
  double cost_ = 0;
};

}  // namespace correlate::retouch
