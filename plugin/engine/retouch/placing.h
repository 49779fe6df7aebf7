// The pairing's warp is where the source lies, which is a shift. The one channel of a selection says how far
// each pixel is selected.
#pragma once

#include "align/align.h"
#include "retouch/pairing.h"

namespace correlate::retouch {

// The warp that lays the source on the target, or failing that, on the part around the selection. None if
// they do not match.
std::optional<Warp> place_whole(Correlator& correlator, const Pairing& pairing,
                                const std::optional<Raster>& selection, align::Motion motion,
                                const Control& control);

// Ways to improve on a homography of that kind for a selection: its surroundings may lie at another depth,
// and what it holds may have moved. The plainest come first.
std::vector<Warp> local_placings(Correlator& correlator, const Pairing& whole, const Raster& selection,
                                 const Control& control);

}  // namespace correlate::retouch
