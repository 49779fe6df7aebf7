#pragma once

#include "retouch/lattice.h"
#include "retouch/reduced.h"

namespace correlate::retouch {

// The gains that light `area` of a texture evenly, and keep its mean brightness.
Reduced evening_gains(const PreparedLayer& layer, const Rect& area, const std::optional<Lattice>& lattice);

}  // namespace correlate::retouch
