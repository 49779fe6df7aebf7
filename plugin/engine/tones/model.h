// How frames differ in light: value = response(exposure × white balance × shading × scene) + noise.
#pragma once

#include <array>

#include "geometry/transform.h"
#include "image/encoding.h"
#include "tones/response.h"

namespace correlate::tones {

using Colour = std::array<float, 3>;

// What is fixed to the frame and multiplies the scene: vignetting, and a lamp's gradient.
struct Shading {
  static constexpr int terms = 6, gradient_terms = 2;
  // `place` counts from the frame's middle, in halves of its diagonal.
  static std::array<double, terms> terms_at(Spot place) {
    const double x = place.real(), y = place.imag(), square = x * x + y * y;
    return {x, y, square, square * square, x * x - y * y, x * y};
  }
  // The logarithm of its factor for tones.
  double operator()(Spot place) const;

  std::array<double, terms> amounts{};
};

// How far two frames' values usually are from what the rest of the model says: the sensor's noise, and all
// that the model does not know of the camera.
struct Noise {
  static constexpr int bins = 8;
  // A standard deviation.
  [[nodiscard]] float at(float value) const;

  std::array<float, bins> deviations{};  // for even ranges of values
  // A further one, as a share of the step to a neighbour, since frames never lie exactly on each other.
  float per_step = 0;
};

struct Model {
  // What turns the tones of one frame into those of another, in the middle of each.
  [[nodiscard]] Colour gain(int from, int to) const;

  Response response;
  // For each frame and colour, the logarithm of its factor for tones. Only their differences count.
  std::vector<Colour> exposures;
  Shading shading;
  Noise noise;
  // The frames are cut from one picture, as screenshots are, so they either agree exactly or show other
  // things.
  bool exact = false;
};

// One place of the scene as a frame shows it.
struct Sample {
  int frame = 0;
  Colour value{};
  float spread = 0;  // by how much the values around it differ
  Spot place{};      // as for Shading
};
using Match = std::array<Sample, 2>;

struct Frames {
  int count, colours;
  Encoding encoding;  // the response where the matches do not tell it
  float ceiling = 1;
  // Only for frames that lie side by side: where their middles are, in the units of Shading.
  std::vector<Spot> middles{};
};

// Fits all of the model to all the matches at once. Those that show different things count for next to
// nothing.
Model fit_model(std::span<const Match> matches, const Frames& frames);

}  // namespace correlate::tones
