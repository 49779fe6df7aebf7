#pragma once

#include <memory>
#include <string>
#include <vector>

#include "image/encoding.h"
#include "image/layer.h"
#include "jobs/text.h"

namespace correlate::command {

using namespace jobs;

// What a picture's numbers stand for.
struct ColourSpace {
  std::vector<std::uint8_t> profile{};  // ICC; without one, the primaries are sRGB's
  bool linear = false;                  // without a profile: whether there is no tone curve, or sRGB's

  [[nodiscard]] Encoding encoding() const;
  // Its profile, or one that says the same of grey or of three colours.
  [[nodiscard]] std::vector<std::uint8_t> icc(int colours) const;
  // Whether their primaries agree, as those of the many profiles of sRGB do.
  [[nodiscard]] bool has_gamut_of(const ColourSpace& other) const;
};

struct Metadata;

// A page of a file as it looks, or what is to become one.
struct Picture {
  Layer layer;
  ColourSpace space{};
  std::array<double, 2> pixels_per_mm{72 / 25.4, 72 / 25.4};
  std::shared_ptr<const Metadata> metadata{};
  std::string change{};  // how its values differ from the file's, as the end of a sentence
};

// The same numbers in another sample type, with grey repeated as three colours or alpha added if need be.
Layer widened(const Layer& layer, SampleType type, int components);
// The same colours as numbers of another space, with `colours` channels besides alpha.
Picture converted(Picture picture, const ColourSpace& space, SampleType type, int colours);

// The sRGB colours of inks in percent, or of CIE Lab, in place. A pixel has `bands` floats, and the first
// three become red, green and blue. Returns false if inks have no profile that tells their colours.
bool inks_to_srgb(float* pixels, Size size, int bands, const std::vector<std::uint8_t>& profile);
void lab_to_srgb(float* pixels, Size size, int bands);

}  // namespace correlate::command
