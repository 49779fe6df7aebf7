#pragma once

#include "retouch/overlay.h"
#include "retouch/pairing.h"
#include "retouch/reduced.h"
#include "tones/colour_map.h"

namespace correlate::retouch {

// The membrane of the differences outside a mask, on at most so many cells. `usual` is their usual size.
Reduced membrane_outside(const Reduced& differences, const Raster& excluded, float usual,
                         std::size_t most_cells);

// What turns the source's colours into the target's.
struct Recolouring {
  // Of part of the source that lies on the target, halved `level` times.
  void apply(const Raster& source, int level = 0) const;

  tones::ColourMap map;
  std::optional<Reduced> offsets;  // which are added after that
};

// Where the source shows other things than the target, within `area`: white pieces, whose weights are the
// mask. Blur, compression, noise and small misfits do not count.
Overlay changes_in(const Pairing& pairing, const Recolouring& recolouring, const Rect& area,
                   const Control& control);

}  // namespace correlate::retouch
