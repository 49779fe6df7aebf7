#pragma once

#include <cstdint>
#include <vector>

#include "geometry/transform.h"
#include "image/raster.h"

namespace correlate::registration {

// A blob with a SIFT descriptor. A dark blob is described as if it were bright, so that a picture matches its
// negative.
struct Keypoint {
  Spot place, across, down;  // the two axes are as long as its scale
  bool dark = false;
  std::array<std::uint8_t, 128> descriptor{};

  [[nodiscard]] Transform axes() const { return Transform::affine(across, down, place); }
  [[nodiscard]] int distance_to(const Keypoint& other) const {
    int sum = 0;
    for (std::size_t i = 0; i < descriptor.size(); ++i) sum += std::abs(descriptor[i] - other.descriptor[i]);
    return sum;
  }
};

// Spread over the picture, the strongest first, in the coordinates that `to_frame` leads to.
std::vector<Keypoint> keypoints_of(const Raster& picture, const Transform& to_frame);
// Those of the picture squeezed along several directions, as in Morel and Yu's ASIFT.
std::vector<Keypoint> tilted_keypoints_of(const Raster& picture, const Transform& to_frame);

}  // namespace correlate::registration
