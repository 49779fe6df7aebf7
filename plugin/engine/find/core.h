#pragma once

#include "find/model.h"

// A pattern's core is the largest disc that it fills about its centre.
namespace correlate::find {

// Its radius; or 0 if it cannot stand in for the pattern, since it is too small a part of it, or fits in
// poses that the whole does not.
double core_of(const Model& model);

// With a weight of 1 within this distance of `centre`, and of 0 elsewhere.
Raster in_disc(const Raster& picture, Spot centre, double radius);

}  // namespace correlate::find
