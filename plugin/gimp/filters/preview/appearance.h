#pragma once

#include <array>

#include "host/images.h"
#include "host/pixel_transfer.h"
#include "jobs/profile_curve.h"

namespace correlate::gimp {

// How the stored colours of an image look on an sRGB screen.
struct Appearance {
  // For GIMP's thread.
  static Appearance of(int image) { return {encoding_of(image), jobs::matrix_to_srgb(profile_of(image))}; }

  [[nodiscard]] std::array<double, 3> on_screen(std::array<double, 3> colour) const {
    const bool same_primaries =
        std::abs(matrix[0] - 1) + std::abs(matrix[4] - 1) + std::abs(matrix[8] - 1) < 0.01;
    if (same_primaries && encoding == srgb_encoding) return colour;
    for (double& value : colour) value = encoding.light_of(value);
    std::array<double, 3> shown{};
    for (std::size_t c = 0; c < 3; ++c)
      shown[c] = srgb_encoding.stored_for(matrix[3 * c] * colour[0] + matrix[3 * c + 1] * colour[1] +
                                          matrix[3 * c + 2] * colour[2]);
    return shown;
  }

  Encoding encoding;
  std::array<double, 9> matrix;
};

}  // namespace correlate::gimp
