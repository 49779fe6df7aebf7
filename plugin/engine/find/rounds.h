#pragma once

#include "find/model.h"

// The poses that a search with turns tries, and its drawings of the pattern in them.
namespace correlate::find {

// Poses of one scale, which are drawn in squares of one size and so share the scene's transforms.
struct Round {
  int level;
  double scale;
  double step;  // between its angles, and to the next scale's logarithm
  int side;     // of the square that holds the pattern at any angle
  // If not 0, only the disc of this radius is correlated, and the whole pattern is scored at its peaks. A
  // disc has the same weights at every angle, which saves up to four in five transforms.
  double core = 0;
  std::vector<double> angles{};

  [[nodiscard]] Rect searched() const {
    return Rect{0, 0, side, side}.grown(core > 0 ? -std::max(static_cast<int>(side / 2.0 - core), 0) : 0);
  }
};

// `core` is the radius of the pattern's, or 0 to correlate all of it.
std::vector<Round> rounds_for(const Model& model, const Options& options, double core);

struct Drawing {
  Raster whole;
  Comparison searched;
  Transform pose;  // of the placement (0, 0) of `searched`
};

// One for each angle at which something is left of the pattern.
std::vector<Drawing> drawings_for(const Comparison& full, const SharedLayer& scene, const Model& model,
                                  const Round& round);

// The score that a match of `threshold` still has when its pose is as far from the nearest step as it can be.
double needed_score(const Model& model, const Round& round, Measure measure, double threshold);

}  // namespace correlate::find
