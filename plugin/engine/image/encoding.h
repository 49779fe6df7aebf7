#pragma once

#include <cmath>

#include "image/samples.h"

namespace correlate {

// How stored colours stand for light: ((stored + offset) / (1 + offset)) ^ gamma, and up to `toe_end`,
// stored / toe_slope.
struct Encoding {
  double gamma = 1, offset = 0, toe_end = 0, toe_slope = 1;
  bool operator==(const Encoding&) const = default;

  [[nodiscard]] double light_of(double stored) const {
    return stored <= toe_end ? stored / toe_slope : std::pow((stored + offset) / (1 + offset), gamma);
  }
  [[nodiscard]] double stored_for(double light) const {
    return light * toe_slope <= toe_end ? light * toe_slope
                                        : std::pow(light, 1 / gamma) * (1 + offset) - offset;
  }
};

constexpr Encoding srgb_encoding{2.4, 0.055, 0.04045, 12.92};

// What the pixels of a picture are, apart from alpha.
struct PixelFormat {
  int colours;
  SampleType type;
  Encoding encoding;
};

}  // namespace correlate
