#pragma once

#include <optional>

#include "image/raster.h"

namespace correlate {

// A picture, with more weights from a coarser level that are applied only to the parts that are asked for.
class MaskedRaster {
 public:
  MaskedRaster() = default;
  MaskedRaster(Raster plain) : plain_(std::move(plain)) {}
  // The one channel of `mask` covers the picture halved `levels` times.
  MaskedRaster(Raster plain, Raster mask, int levels)
      : plain_(std::move(plain)), mask_(std::move(mask)), levels_(levels) {}

  [[nodiscard]] const Rect& bounds() const { return plain_.bounds(); }
  [[nodiscard]] float weight(Point pixel) const;
  // Without weights if they are all 1 there, since they make most work several times as slow.
  [[nodiscard]] Raster cropped(const Rect& area) const;

 private:
  Raster plain_;
  std::optional<Raster> mask_;
  int levels_ = 0;
};

}  // namespace correlate
