#pragma once

#include <array>
#include <cstddef>
#include <memory>
#include <optional>
#include <vector>

#include "geometry/rect.h"
#include "image/samples.h"

namespace correlate {

// Tightly packed rows of samples, or none.
struct Samples {
  std::shared_ptr<const std::byte> data;
  SampleType type = SampleType::u8;

  template <typename Sample>
  [[nodiscard]] const Sample* as() const {
    return reinterpret_cast<const Sample*>(data.get());
  }
};

class Survey;

// Pixels as their application stores them.
struct Layer {
  Size size;
  int components = 1;  // grey, grey and alpha, RGB, or RGB and alpha
  Samples pixels;
  Samples mask;                            // multiplies the alpha
  Samples selection;                       // multiplies the weight, but is no part of the picture's shape
  std::shared_ptr<const Survey> survey{};  // as much of it as was made while the pixels arrived

  [[nodiscard]] Rect rect() const { return {0, 0, size.width, size.height}; }
  [[nodiscard]] int colours() const { return components >= 3 ? 3 : 1; }
  [[nodiscard]] bool has_alpha() const { return components % 2 == 0; }
};

// A copy of part of a layer.
Layer cropped(const Layer& layer, const Rect& area);
// The smallest rectangle around the pixels with weight; see PixelRun for `background`.
Rect weighted_bounds(const Layer& layer, std::optional<double> background = {});

// Luminance times 10000; whole coefficients keep integer colours of equal luminance equal.
constexpr double scaled_luminance(double red, double green, double blue) {
  return 2126 * red + 7152 * green + 722 * blue;
}
constexpr double luminance_scale = scaled_luminance(1, 1, 1);

// A run of pixels, decoded to doubles in the layer's stored units. Values without weight are 0.
struct PixelRun {
  std::array<std::vector<double>, 3> values;
  std::vector<double> weights;
  std::vector<double> covers;  // alpha times mask, whatever the value

  // With a `background` (0..1), the pixels are flattened on it.
  void read(const Layer& layer, std::optional<double> background, int x, int y, int count);
  // Leaves luminance in the first channel, or repeats grey in all three.
  void reduce(int colours, int channels);
};

}  // namespace correlate
