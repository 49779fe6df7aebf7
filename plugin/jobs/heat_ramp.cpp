#include "jobs/heat_ramp.h"

#include <algorithm>
#include <cmath>
#include <numbers>

namespace correlate::jobs {

std::array<double, 3> heat_colour(double share) {
  const double lightness = 0.12 + 0.85 * share;
  const double chroma = 0.03 + 0.04 * share + 0.115 * std::sin(std::numbers::pi * share);
  const double hue = (270 + 200 * std::pow(share, 1.15)) * std::numbers::pi / 180;
  const double a = chroma * std::cos(hue), b = chroma * std::sin(hue);
  // The matrices are those of Björn Ottosson's definition of Oklab.
  const double l = std::pow(lightness + 0.3963377774 * a + 0.2158037573 * b, 3);
  const double m = std::pow(lightness - 0.1055613458 * a - 0.0638541728 * b, 3);
  const double s = std::pow(lightness - 0.0894841775 * a - 1.2914855480 * b, 3);
  std::array<double, 3> colour{4.0767416621 * l - 3.3077115913 * m + 0.2309699292 * s,
                               -1.2684380046 * l + 2.6097574011 * m - 0.3413193965 * s,
                               -0.0041960863 * l - 0.7034186147 * m + 1.7076147010 * s};
  for (double& channel : colour) channel = std::clamp(channel, 0.0, 1.0);
  return colour;
}

}  // namespace correlate::jobs
