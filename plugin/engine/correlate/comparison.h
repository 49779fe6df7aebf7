#pragma once

#include <cstdint>
#include <memory>
#include <optional>

#include "core/options.h"
#include "correlate/whitening.h"
#include "image/prepared_layer.h"

namespace correlate {

// Two layers as one measure sees them.
struct Comparison {
  // Throws if either layer has no pixel with weight.
  Comparison(SharedLayer scene_layer, SharedLayer pattern_layer, Measure wanted, Channels mode,
             double least_overlap, const Control& control = {});

  SharedLayer scene, pattern;  // flattened, if either is line art
  Measure measure;
  int channels;
  double min_overlap;
  std::optional<Whitening> whitening;
  std::int64_t smaller_count = 0;  // of the two layers' pixels with weight
  std::int64_t least_count = 1;    // of shared pixels, for a placement to be scored

  // `phase` on layers that cannot be whitened is computed as `normalized`.
  [[nodiscard]] Measure formula() const {
    return measure == Measure::phase && !whitening ? Measure::normalized : measure;
  }
  // Whether the pattern is one colour, to a measure that ignores colour itself.
  [[nodiscard]] bool is_flat() const;
  // The same measure on other layers, such as reduced copies of these.
  [[nodiscard]] Comparison of(SharedLayer other_scene, SharedLayer other_pattern,
                              double least_overlap) const {
    return {std::move(other_scene), std::move(other_pattern), measure,
            channels > 1 ? Channels::color : Channels::luminance, least_overlap};
  }
  [[nodiscard]] Size reach() const { return whitening ? whitening->reach : Size{}; }
  // The pixels of `layer` that can have weight once whitened.
  [[nodiscard]] Rect weighted_rect(const PreparedLayer& layer) const;
  // The pixels needed to compute the values of `area`.
  [[nodiscard]] Rect needed_for(const Rect& area) const;
};

}  // namespace correlate
