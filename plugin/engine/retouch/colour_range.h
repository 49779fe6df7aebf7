#pragma once

#include "core/quantile.h"
#include "geometry/transform.h"
#include "image/raster.h"
#include "tones/model.h"

namespace correlate::retouch {

inline tones::Colour colour_at(const Raster& picture, Point at) {
  return {picture.nearest(0, at.x, at.y), picture.nearest(1 % picture.channels(), at.x, at.y),
          picture.nearest(2 % picture.channels(), at.x, at.y)};
}

// The colours that a ground has, with a margin, and without the few of the things that lie on it.
class ColourRange {
 public:
  // All colours.
  ColourRange() = default;
  // Of the pixels that a mask names.
  ColourRange(const Raster& picture, const Raster& mask) {
    constexpr std::size_t most_samples = 400, most_tries = 20'000;
    std::vector<tones::Colour> samples;
    std::vector<Point> places;
    for (int i = 0;
         std::cmp_less(i, std::min(mask.bounds().area(), most_tries)) && samples.size() < most_samples; ++i)
      if (const Point at = scattered_in(mask.bounds(), i); *mask.at(0, at.x, at.y) > 0)
        samples.push_back(colour_at(picture, places.emplace_back(at)));
    for (int c = 0; c < 3 && !samples.empty(); ++c) {
      std::vector<float> values(samples.size());
      std::ranges::transform(samples, values.begin(),
                             [c](const tones::Colour& colour) { return colour.at(c); });
      const float low = quantile(values, 1, 8), high = quantile(values, 7, 8),
                  margin = (high - low) / 2 + 0.05F * std::abs(high) + 0.01F;
      low_.at(c) = low - margin;
      high_.at(c) = high + margin;
    }
    std::vector<double> counts(4, 1), shares(4);
    for (std::size_t i = 0; i < samples.size(); ++i) {
      const Spot way = (spot_of(places[i]) - centre_of(mask.bounds())) * Spot(1, 1);
      const int side = (way.real() > 0 ? 1 : 0) + (way.imag() > 0 ? 2 : 0);
      shares[side] += ((holds(samples[i]) ? 0 : 1) - shares[side]) / counts[side]++;
    }
    outliers_ = quantile(shares, 1, 4);
  }

  // The square of how far a colour lies outside it, in the channel in which it lies furthest.
  [[nodiscard]] float excess_of(const tones::Colour& colour) const {
    float most = 0;
    for (int c = 0; c < 3; ++c) most = std::max(most, std::max(low_[c] - colour[c], colour[c] - high_[c]));
    return most * most;
  }
  [[nodiscard]] bool holds(const tones::Colour& colour) const { return excess_of(colour) == 0; }
  // The share of the ground that lies outside it, on three sides of four: a fence's wires, but not a
  // neighbour.
  [[nodiscard]] double outliers() const { return outliers_; }

 private:
  double outliers_ = 0;
  tones::Colour low_{-HUGE_VALF, -HUGE_VALF, -HUGE_VALF}, high_{HUGE_VALF, HUGE_VALF, HUGE_VALF};
};

}  // namespace correlate::retouch
