#pragma once

#include <array>
#include <optional>

#include "image/prepared_layer.h"

namespace correlate {

// A filter that flattens the spectrum of two layers: it leaves the part of each pixel that its
// neighbours above and to the left do not predict. Being short, it keeps `phase` local, so the measure
// can be tiled and weighted, and no pixel is ever compared with something outside its layer.
struct Whitening {
  static constexpr int side = 3;
  // The output is the sum of taps[dy * side + dx] * (pixel(x, y) - pixel(x - dx, y - dy)).
  std::array<float, std::size_t{side} * side> taps{};
  Size reach;  // pixels nearer than this to a layer's left or top edge have no output

  bool operator==(const Whitening&) const = default;
};

// None where filtering would leave too little of a layer: a few pixels, thin strokes, flat shapes.
std::optional<Whitening> fit_whitening(const PreparedLayer& scene, const PreparedLayer& pattern,
                                       int channels);

}  // namespace correlate
