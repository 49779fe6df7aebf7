#pragma once

#include <array>
#include <cstdint>
#include <limits>
#include <optional>
#include <vector>

#include "core/control.h"
#include "image/layer.h"

namespace correlate {

// What the pixels of some area hold, in stored units. Values count only where they have weight.
struct Statistics {
  static constexpr double infinity = std::numeric_limits<double>::infinity();
  std::array<double, 3> low{infinity, infinity, infinity}, high{-infinity, -infinity, -infinity};
  std::array<double, 3> weighted_sum{};
  double weight = 0, heaviest = 0;
  double least_cover = 1, most_cover = 0;
  std::int64_t count = 0;  // of pixels with weight
  bool opaque = true;      // every weight is 1
  bool binary = true;      // every weight is 0 or 1

  void merge(const Statistics& other);
  [[nodiscard]] bool one_colour(int colours) const;
};

// Statistics of a layer, block by block, from one pass over its pixels.
class Survey {
 public:
  // Goes on from the layer's own, if that is of the same samples.
  Survey(const Layer& layer, std::optional<double> background, const Control& control);
  // For a layer whose pixels have yet to arrive. It serves only to be given to that layer.
  explicit Survey(const Layer& layer);
  // Surveys a little more of the first `rows`, on this thread.
  void advance(const Layer& layer, int rows);

  [[nodiscard]] const Statistics& whole() const { return whole_; }
  // Covers every block that `area` touches.
  [[nodiscard]] Statistics around(const Rect& area) const;
  // `count` pixels, the same on every call, from the blocks that have weight.
  [[nodiscard]] std::vector<Point> sample(int count) const;

 private:
  void survey_rows(const Layer& layer, std::optional<double> background, int end, int threads,
                   const Control& control);

  std::array<std::weak_ptr<const std::byte>, 3> samples_;  // the layer's pixels, mask and selection
  int rows_ = 0;                                           // that have been surveyed
  Rect layer_;
  int block_side_;  // larger for a large layer, whose tiles are larger too
  Rect grid_;
  std::vector<Statistics> blocks_;
  Statistics whole_;
};

}  // namespace correlate
