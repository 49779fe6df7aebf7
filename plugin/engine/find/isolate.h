#pragma once

#include "core/options.h"
#include "image/layer.h"

namespace correlate::find {

// A loosely selected or cropped pattern, with its selection narrowed to the thing in it. One that has a shape
// of its own, or in which nothing stands out, stays as it is.
Layer isolated(const Layer& pattern, Measure measure);

}  // namespace correlate::find
