#pragma once

#include "image/filters.h"

namespace correlate::retouch {

// A picture that is kept halved `level` times.
struct Reduced {
  // Halved `wanted` times. Beyond its bounds it goes on as at its edge.
  [[nodiscard]] Raster in(const Rect& cells, int wanted = 0) const {
    if (level > wanted) return enlarged(raster, cells, level - wanted);
    const Raster coarser = halved(raster, wanted - level);
    Raster part(cells, raster.channels(), false);
    for (int c = 0; c < raster.channels(); ++c)
      for_each_pixel(cells, [&](Point at) { *part.at(c, at.x, at.y) = coarser.nearest(c, at.x, at.y); });
    return part;
  }

  Raster raster;
  int level = 0;
};

}  // namespace correlate::retouch
