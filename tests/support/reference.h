#pragma once

#include <optional>

#include "support/picture.h"

namespace testing {

// The documented formulas in float64, written out plainly and sharing no arithmetic with the engine.
class Reference {
 public:
  Reference(const Picture& scene, const Picture& pattern, correlate::Measure measure,
            correlate::Channels channels, double min_overlap);

  struct Truth {
    bool scored = false;
    double score = 0, overlap = 0;
    double sigma = 0;  // the smaller side's standard deviation, as a share of its layer's range
    bool opaque_inside = false;
  };
  [[nodiscard]] Truth at(int x, int y) const;

  [[nodiscard]] bool empty() const { return scene_.count == 0 || pattern_.count == 0; }
  [[nodiscard]] double lowest_value() const { return std::min(scene_.low, pattern_.low); }
  [[nodiscard]] double highest_value() const { return std::max(scene_.high, pattern_.high); }

 private:
  struct Side {
    int width = 0, height = 0;
    std::vector<double> values, weights;
    double count = 0, low = HUGE_VAL, high = -HUGE_VAL;
    bool opaque = true;
  };
  [[nodiscard]] Side side_of(const Picture& picture, std::optional<double> paper) const;

  correlate::Measure measure_;
  int channels_;
  double min_overlap_;
  Side scene_, pattern_;
};

}  // namespace testing
