#pragma once

#include "filters/preview/previewer.h"
#include "jobs/merge.h"

namespace correlate::gimp {

// A finished panorama at a reduced size, from which another projection or turn is drawn at once.
struct PanoramaView {
  stitch::Projected projected;
  Raster picture;
  int level = 0;

  // Its pixels as `other` lays them out, in `room`, which `view` takes the other's area to.
  [[nodiscard]] Raster seen_as(const stitch::Projected& other, const Transform& view, const Rect& room) const;
};

// The frames one over another, with no care for seams or light.
Raster laid_over(const merge::Stack& stack);

// `view` takes the panorama's area to the room.
Turning turning_of(const stitch::Projected& projected, const Transform& view);

// The size of the result, and how it is laid out.
std::string describe(const Layout& layout, int crop_level);

}  // namespace correlate::gimp
