#pragma once

#include "correlate/correlator.h"
#include "geometry/transform.h"
#include "image/raster.h"

namespace correlate::retouch {

// As much of that size as fits.
inline Rect middle_of(const Rect& area, Size size) {
  return intersection({area.x + (area.width - size.width) / 2, area.y + (area.height - size.height) / 2,
                       size.width, size.height},
                      area);
}

// The repeats of a texture, which may be seen at a slant.
struct Lattice {
  // The two shortest steps after which it looks the same, in the middle of the picture: the one nearer to the
  // horizontal first, pointing right, and the other down.
  [[nodiscard]] std::array<Spot, 2> steps() const { return {nodes.step_at(0, 1), nodes.step_at(0, {0, 1})}; }

  Transform nodes;  // from whole numbers of steps to the picture, with 0 at about its middle
  // Only some of it repeats, such as the courses of a wall whose joints lie at random. That tells how to
  // straighten it, but no one repeat stands for it.
  bool is_loose = false;
};

// Of `area` of a layer; none if it does not repeat in two directions.
std::optional<Lattice> lattice_of(Correlator& correlator, const PreparedLayer& layer, const Rect& area,
                                  const Control& control);

}  // namespace correlate::retouch
