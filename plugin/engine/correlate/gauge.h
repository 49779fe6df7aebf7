#pragma once

#include <array>

#include "correlate/comparison.h"
#include "device/conversions.h"

namespace correlate {

// The kernels' weights of the three colours are exact in binary, and add up to this.
constexpr double kernel_luminance_gain = luminance_scale / 16384;

// How part of a layer is mapped to plane values. Floats keep the most digits for values that are
// centred on zero, and any float layer stays clear of overflow once it is scaled to about 1.
struct Gauge {
  enum class Use { centred, uncentred, direct };

  Gauge(const Comparison& comparison, const PreparedLayer& layer, const Statistics& statistics, Use use);

  // The window of a plane whose first element is `origin` and that holds the pixels of `area`.
  [[nodiscard]] records::Window window(Point origin, const Rect& area) const;

  std::array<float, 3> stored_centre{};
  float scale = 1;                 // a power of two
  double per_stored = 1;           // plane units per stored unit
  double factor = 1;               // a plane unit as a value
  std::array<double, 3> centre{};  // as values, per compared channel
  double bound = 0;                // no plane value is larger
  double range = 1;                // the layer's typical range in plane units
  Rect counted, weighted;          // the layer's pixels, and those of them that can have weight
  Size reach;                      // of the whitening filter
};

records::Tile tile_record(const Comparison& comparison, const Rect& placements, const Gauge& scene,
                          const Gauge& pattern);
// `map` is the placements that the map buffer holds.
records::Scoring scoring_record(const Comparison& comparison, const Rect& map);

}  // namespace correlate
