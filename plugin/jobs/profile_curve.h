#pragma once

#include <cstdint>
#include <span>

#include "image/encoding.h"

namespace correlate::jobs {

// The encoding nearest to an ICC profile's tone curve. Where there is no profile, or it has lookup tables in
// place of a curve, that is sRGB's, as it is to GIMP.
Encoding encoding_of_profile(std::span<const std::uint8_t> icc);

}  // namespace correlate::jobs
