#pragma once

#include <functional>

#include "correlate/score_map.h"
#include "image/encoding.h"

namespace correlate::jobs {

enum class Output { heat, gray, values };

// Gives whole rows of a map as pixels, which have alpha unless they are `values`. It refers to the map.
std::function<void(const Rect& rows, std::byte* samples)> map_painter(const ScoreMap& map, Output output,
                                                                      const PixelFormat& pixels);

}  // namespace correlate::jobs
