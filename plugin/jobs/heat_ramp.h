#pragma once

#include <array>

namespace correlate::jobs {

// From near black through violet and orange to pale yellow, in linear sRGB, for `share` in 0..1.
// Its lightness rises evenly in the Oklab colour space.
std::array<double, 3> heat_colour(double share);

}  // namespace correlate::jobs
