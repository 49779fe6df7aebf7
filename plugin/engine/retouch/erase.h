#pragma once

#include "correlate/correlator.h"
#include "retouch/overlay.h"

namespace correlate::retouch {

struct Erasure {
  Overlay overlay;
  bool complete = true;  // false if some holes have nothing opaque around them
};

// Hides the holes, which are masks, under other parts of the scene. `untouchable` parts are never copied, but
// stay as they are.
Erasure erase(Correlator& correlator, const PreparedLayer& scene, std::span<const Raster> holes,
              std::span<const Raster> untouchable, const Control& control);

}  // namespace correlate::retouch
