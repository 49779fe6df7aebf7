// The part of two frames' difference in light that no model of the camera has: a flash, a cloud, a glare.
#pragma once

#include "image/raster.h"
#include "tones/model.h"

namespace correlate::tones {

// The logarithms of a picture's tones, times `gain`, over those of `other`, at the pixels with `weights`.
// Their own weights tell how far each is a change in the light: not where a value is clipped or black, nor
// where the ratio stands out from its surroundings, as that of a thing that has moved does.
Raster log_ratios(const Raster& picture, const Colour& gain, const Raster& other, const Raster& weights,
                  const Response& response);

// Only the broad trend of a weighted picture, everywhere and without weights.
Raster trend_of(const Raster& picture);

}  // namespace correlate::tones
