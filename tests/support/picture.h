#pragma once

#include <functional>
#include <random>
#include <vector>

#include "correlate/comparison.h"

namespace testing {

using correlate::Rect;
using correlate::SampleType;
using Random = std::mt19937;

// Unlike the standard distributions, these give the same numbers with every library.
inline double uniform(Random& random) {
  return static_cast<double>(random()) / 4294967296.0;
}
inline int between(Random& random, int least, int most) {
  return least + static_cast<int>(random() % (most - least + 1));
}

using Painter = std::function<double(int x, int y, int channel)>;
using Shape = std::function<double(int x, int y)>;

// A test picture. It holds exactly the values that its sample type can store, with 1 as full scale.
struct Picture {
  Picture(int columns, int rows, int colour_count, SampleType sample_type, const Painter& paint);

  [[nodiscard]] std::size_t index(int x, int y) const { return static_cast<std::size_t>(y) * width + x; }
  [[nodiscard]] double value(int x, int y, int channel) const {
    return values[index(x, y) * colours + channel % colours];
  }
  void set(int x, int y, int channel, double value);
  Picture& with_alpha(const Shape& shape);
  Picture& with_mask(const Shape& shape);
  Picture& with_selection(const Shape& shape);
  // Keeps the alpha, but neither mask nor selection.
  [[nodiscard]] Picture crop(const Rect& area) const;
  void paste(const Picture& other, int left, int top);
  [[nodiscard]] correlate::SharedLayer prepared() const;

  int width, height, colours;
  SampleType type;
  std::vector<double> values, alpha, mask, selection;  // the last three may be empty
};

Picture noise(int width, int height, unsigned seed, SampleType type = SampleType::f32, int colours = 1);
// Noise under a Gaussian blur, stretched to fill 0..1.
Picture clouds(int width, int height, double sigma, unsigned seed, SampleType type = SampleType::f32,
               int colours = 1);
// 1 inside, falling to 0 over `feather` pixels.
Shape disc(double x, double y, double radius, double feather = 0);

}  // namespace testing
