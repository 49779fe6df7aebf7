#pragma once

#include "dialog/fields.h"

namespace correlate::gimp {

// A list with thumbnails: of the layers of `image`, or of the layers and channels of all open images.
// GIMP 3's own shows none, and is as wide as the longest name.
Field item_field(const Parameter& parameter, int image);

}  // namespace correlate::gimp
