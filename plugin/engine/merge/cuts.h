#pragma once

#include <span>
#include <vector>

#include "image/raster.h"

namespace correlate::merge {

struct Patchwork {
  Raster picture;
  std::vector<int> owners;  // the piece that each pixel is from, or -1
};

// Lays the pieces down one after another, from the reference outwards, and cuts each along the line on which
// it agrees best with those before it.
Patchwork cut_together(std::span<const Raster> pieces, int reference, const Rect& canvas,
                       const std::function<void(double)>& tell);

}  // namespace correlate::merge
