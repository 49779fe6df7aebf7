#pragma once

#include <array>
#include <cstdint>
#include <optional>

#include "image/survey.h"

namespace correlate {

// A layer with what has been learnt about it. Prepare a layer once and correlate it many times: it
// is not surveyed again, and the device keeps its pixels and its transform for as long as they fit.
class PreparedLayer {
 public:
  // With a `background` (0..1), the layer is seen flattened on it.
  explicit PreparedLayer(Layer layer, const Control& control = {}, std::optional<double> background = {});

  [[nodiscard]] const Layer& layer() const { return layer_; }
  [[nodiscard]] const Survey& survey() const { return survey_; }
  [[nodiscard]] std::optional<double> background() const { return background_; }
  // Different for every layer that this process prepares.
  [[nodiscard]] std::uint64_t identity() const { return identity_; }

  // The background on which the layer is visible: black if its mean colour is light, and else white.
  [[nodiscard]] double paper() const;
  // The background to flatten on if this is line art: one colour, whose shape lies in the alpha.
  [[nodiscard]] std::optional<double> line_art_background() const;

  // The range of values that accuracy is judged against, in stored units. It errs on the small, strict
  // side and leaves outliers out, so that one hot pixel does not excuse errors everywhere else.
  [[nodiscard]] double typical_range(int channels) const { return ranges_[channels > 1 ? 1 : 0]; }
  // An estimate of the mean square of weight * (value - mean), summed over the colours.
  [[nodiscard]] double typical_variance() const { return variance_; }

 private:
  void measure_spread();

  Layer layer_;
  std::optional<double> background_;
  Survey survey_;
  std::uint64_t identity_;
  std::array<double, 2> ranges_{};
  double variance_ = 0;
};

using SharedLayer = std::shared_ptr<const PreparedLayer>;

}  // namespace correlate
