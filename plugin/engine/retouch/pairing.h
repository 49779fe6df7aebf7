#pragma once

#include "geometry/warp.h"
#include "image/raster.h"

namespace correlate::retouch {

// A target and a source that lies on it. Areas are of the target, at full size.
struct Pairing {
  // These give `area` halved `level` times. It may reach beyond the pictures, and has no weight there.
  [[nodiscard]] Raster target_in(const Rect& area, int level) const;
  [[nodiscard]] Raster source_in(const Rect& area, int level) const;
  // How many of the target's pixels one of the source's spans, along a side.
  [[nodiscard]] double source_pixel() const;
  // What the source covers of the target, at most.
  [[nodiscard]] Rect overlap() const;

  SharedLayer target, source;
  Warp warp;  // from the source to the target
};

// A mask of where both have pixels.
Raster shared_pixels(const Raster& one, const Raster& other);

}  // namespace correlate::retouch
