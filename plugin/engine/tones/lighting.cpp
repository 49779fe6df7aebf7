#include "tones/lighting.h"

#include "core/quantile.h"
#include "image/filters.h"

namespace correlate::tones {
namespace {

// This is added to both tones, so that noise about black makes no ratio.
constexpr float black_tone = 0.02F;
// A tone of this size has half the weight.
constexpr float dim_tone = 0.08F;
// A trend is followed on so many cells, each blurred with its neighbours.
constexpr std::size_t trend_cells = 1200;
// How far a logarithm may be from the trend, in turn. The first lets the trend climb a smooth change of half
// a stop in each round. None is under so many times the median distance.
constexpr std::array tolerances{0.2F, 0.15F, 0.1F, 0.04F};
constexpr float tolerance_per_median = 4;

}  // namespace

Raster trend_of(const Raster& picture) {
  if (picture.bounds().area() > trend_cells) return doubled(trend_of(halved(picture)), picture.bounds());
  // A few pixels with weight are as good as many.
  const Raster smooth = blurred(picture, 2),
               known = combined([](float weight) { return 10 * weight; }, weights_of(picture));
  return blurred(filled_in(with_weights(smooth, known)), 2);
}

Raster log_ratios(const Raster& picture, const Colour& gain, const Raster& other, const Raster& weights,
                  const Response& response) {
  const Rect& all = weights.bounds();
  const int colours = picture.channels();
  Raster ratios(all, colours, true);
  const Raster usable(all, 1, false), distances(all, 1, false);
  for_each_row(all, [&](int y) {
    for (int x = all.x; x < all.right(); ++x) {
      float own_most = 0, their_most = 0;
      const float weight = *weights.at(0, x, y);
      for (int c = 0; c < colours; ++c) {
        const float own = *picture.at(c, x, y), theirs = *other.at(c, x, y);
        *ratios.at(c, x, y) =
            weight == 0 ? 0
                        : std::log((gain.at(c) * std::max(response.tone_of(own), 0.0F) + black_tone) /
                                   (std::max(response.tone_of(theirs), 0.0F) + black_tone));
        own_most = std::max(own_most, own);
        their_most = std::max(their_most, theirs);
      }
      const float dimmer = std::min(own_most, their_most) / dim_tone;
      *usable.at(0, x, y) = weight * (1 - response.clipping(std::max(own_most, their_most))) * dimmer *
                            dimmer / (1 + dimmer * dimmer);
    }
  });
  Raster trend = zeros(all, colours);
  for (const float& least : tolerances) {
    if (&least != tolerances.data()) trend = trend_of(ratios);
    update(distances, [](float& distance) { distance = 0; });
    for (int c = 0; c < colours; ++c)
      update(
          distances,
          [](float& most, float ratio, float usual) { most = std::max(most, std::abs(ratio - usual)); },
          ratios.plane(c), trend.plane(c));
    std::vector<std::pair<double, double>> sample;
    for (int i = 0; i < 1000 && !all.empty(); ++i) {
      const Point at = scattered_in(all, i);
      sample.emplace_back(*distances.at(0, at.x, at.y), *usable.at(0, at.x, at.y));
    }
    const float tolerance =
        std::max(least, tolerance_per_median * static_cast<float>(weighted_quantile(sample, 0.5)));
    // Tukey's biweight.
    update(
        weights_of(ratios),
        [tolerance](float& weight, float plain, float distance) {
          const float inside = std::max(1 - distance * distance / (tolerance * tolerance), 0.0F);
          weight = plain * inside * inside;
        },
        usable, distances);
  }
  return ratios;
}

}  // namespace correlate::tones
