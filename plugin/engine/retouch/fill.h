#pragma once

#include "retouch/donors.h"

namespace correlate::retouch {

// The piece that hides a hole: the donors, each matched to the light around it, and cut where they agree with
// the surroundings and with each other. With no donor, it only continues the surroundings smoothly.
Raster fill_from(std::span<const Donor> donors, const Site& site, const Ground& ground,
                 const Control& control);

}  // namespace correlate::retouch
