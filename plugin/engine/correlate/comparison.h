#pragma once

#include <cstdint>
#include <memory>
#include <optional>

#include "core/options.h"
#include "correlate/edge_directions.h"
#include "correlate/whitening.h"
#include "image/prepared_layer.h"

namespace correlate {

// Two layers as one measure sees them.
struct Comparison {
  // Throws if either layer has no pixel with weight.
  Comparison(SharedLayer scene_layer, SharedLayer pattern_layer, Measure wanted, Channels mode,
             double least_overlap, const Control& control = {});

  struct Edges {
    EdgePattern pattern;
    int channels;             // of the pictures
    double scene_gain;        // what brings the scene's values to a contrast of about 1
    double copy_product = 1;  // the mean product of the directions, at a copy

    // Scales products so that a copy scores 1. The floor keeps a pattern with only faint edges from being
    // amplified.
    [[nodiscard]] double score_per_product() const { return 1 / std::max(copy_product, 0.25); }
  };

  SharedLayer scene, pattern_picture;  // flattened, if either is line art
  SharedLayer pattern;                 // the same, or for `edges` its directions
  Measure measure;
  int channels;
  double min_overlap;
  std::optional<Whitening> whitening;
  std::optional<Edges> edges;
  std::int64_t smaller_count = 0;  // of the two layers' pixels with weight
  std::int64_t least_count = 1;    // of shared pixels, for a placement to be scored
  // If not 0, the patterns of all comparisons with this number have the same size and weights.
  std::uint64_t weights_identity = 0;

  // `phase` on layers that cannot be whitened is computed as `normalized`.
  [[nodiscard]] Measure formula() const {
    return measure == Measure::phase && !whitening ? Measure::normalized : measure;
  }
  [[nodiscard]] int picture_channels() const { return edges ? edges->channels : channels; }
  // Whether the pattern is of one colour and the measure ignores brightness, which leaves nothing to compare.
  [[nodiscard]] bool is_flat() const;
  // The same measure on other layers, such as reduced copies of these.
  [[nodiscard]] Comparison of(SharedLayer other_scene, SharedLayer other_pattern,
                              double least_overlap) const {
    return {std::move(other_scene), std::move(other_pattern), measure,
            picture_channels() > 1 ? Channels::color : Channels::luminance, least_overlap};
  }
  // For `edges`: the same with a pattern's directions. Another scene has been multiplied by the gain already.
  [[nodiscard]] Comparison of_directions(SharedLayer other_scene, const Raster& directions,
                                         double least_overlap) const;
  // With only a part of the pattern, which holds all of its weight.
  [[nodiscard]] Comparison cropped_to(const Rect& part, const Control& control) const;
  // For `edges`: a sum of products is divided by this weight at least, since a few edges agree by chance.
  [[nodiscard]] double least_edge_weight() const;
  // Whether the device takes the directions of `layer`'s edges, in place of its values.
  [[nodiscard]] bool takes_directions_of(const PreparedLayer& layer) const {
    return edges && &layer == scene.get();
  }
  [[nodiscard]] Size reach() const { return whitening ? whitening->reach : Size{}; }
  // The pixels of `layer` that can have weight once whitened.
  [[nodiscard]] Rect weighted_rect(const PreparedLayer& layer) const;
  // The pixels needed to compute the values of `area`.
  [[nodiscard]] Rect needed_for(const Rect& area) const;

 private:
  void take_directions(const Raster& directions);
  void count_overlap();
};

}  // namespace correlate
