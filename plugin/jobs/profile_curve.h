#pragma once

#include <array>
#include <cstdint>
#include <span>
#include <vector>

#include "image/encoding.h"

namespace correlate::jobs {

// The encoding nearest to an ICC profile's tone curve. Where there is no profile, or it has lookup tables in
// place of a curve, that is sRGB's, as it is to GIMP.
Encoding encoding_of_profile(std::span<const std::uint8_t> icc);

// The profile with the same primaries and no tone curve; none unless it is made of those.
std::vector<std::uint8_t> linear_profile(std::span<const std::uint8_t> icc);

// Row by row, the matrix from the profile's linear colours to those of sRGB; the identity unless it has
// primaries.
std::array<double, 9> matrix_to_srgb(std::span<const std::uint8_t> icc);

}  // namespace correlate::jobs
