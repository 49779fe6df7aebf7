#pragma once

#include <span>

#include "geometry/transform.h"

namespace correlate::align {

struct PosedRect {
  Rect rect;
  Pose pose;
};

// The largest upright rectangle of pixels that lies within all of them; empty if there is none.
Rect common_area(std::span<const PosedRect> covers);

}  // namespace correlate::align
