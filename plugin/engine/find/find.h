#pragma once

#include <optional>
#include <vector>

#include "correlate/correlator.h"
#include "geometry/transform.h"

namespace correlate::find {

struct Options {
  double threshold = 0.8;
  int max_matches = 1000;
  double max_angle = 0;  // in degrees, either way
  double max_scale = 1;
  std::optional<Rect> centres{};  // the part of the scene in which the centre of a match must be
};

struct Found {
  Transform pose;  // of the pattern on the scene
  double score = 0;
};

// Higher scores first; of equal ones the topmost, then the leftmost.
bool comes_first(const Found& a, const Found& b);

struct Findings {
  std::vector<Found> matches;
  std::optional<double> best;  // the highest score seen, if any placement has one
};

// Every copy of the pattern. Throws Fault::flat_pattern if the measure would have nothing to compare.
Findings find_matches(Correlator& correlator, const Comparison& comparison, const Options& options,
                      const Control& control);

}  // namespace correlate::find
