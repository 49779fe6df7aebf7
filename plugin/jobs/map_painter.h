#pragma once

#include <functional>

#include "correlate/score_map.h"
#include "image/encoding.h"

namespace correlate::jobs {

enum class Output { heat, gray, values, peaks };

constexpr bool is_coloured(Output output) {
  return output == Output::heat || output == Output::peaks;
}

// Of `peaks`, for a score that is this share of the way from the lowest to the highest.
inline double glow_alpha(double share) {
  return std::pow(share, 6);
}

// Gives whole rows of a map as pixels, which have alpha unless they are `values`. It refers to the map.
std::function<void(const Rect& rows, std::byte* samples)> map_painter(const ScoreMap& map, Output output,
                                                                      const PixelFormat& pixels);

}  // namespace correlate::jobs
