#pragma once

#include "geometry/warp.h"
#include "image/raster.h"
#include "tones/model.h"

namespace correlate::tones {

// Matches from all over the overlaps of pictures that lie on one canvas. Where many overlap, each is matched
// with the next lighter one. `place_in` gives a pixel's place in a frame, as Shading wants it.
std::vector<Match> matches_between(std::span<const Raster> pictures,
                                   const std::function<Spot(int frame, Point)>& place_in);

// The mean of a picture's middle channel, over the pixels with weight.
double mean_value(const Raster& picture);

}  // namespace correlate::tones
