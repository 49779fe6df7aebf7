#pragma once

#include "image/raster.h"

namespace correlate::tones {

// How one rendering of a picture turns into another, where no camera explains it: another program's curves,
// white balance, saturation or colour space. Each channel has a curve, and takes a share of the other two.
class ColourMap {
 public:
  static constexpr int knots = 12, mixing_terms = 4;

  // The identity.
  ColourMap() = default;
  // From `source` to `target`, which lie on each other, fitted where they have `weights`. Places that show
  // different things count for nothing. It is the identity if most do.
  ColourMap(const Raster& source, const Raster& target, const Raster& weights);

  void apply(const Raster& picture) const;

  struct Channel {
    float low = 0, high = 1;  // the values of the first knot and the last
    // What is added to a value: at each knot, and for each of the mixing terms.
    std::array<float, knots + mixing_terms> amounts{};
  };

 private:
  std::vector<Channel> channels_;
};

}  // namespace correlate::tones
