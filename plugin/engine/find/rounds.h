#pragma once

#include "find/model.h"

// The poses that a search with turns tries, and its drawings of the pattern in them.
namespace correlate::find {

// Poses of one scale, which are drawn in squares of one size and so share the scene's transforms.
struct Round {
  int level;
  double scale;
  double step;  // the most between its angles, and to the next scale's logarithm
  int side;     // of the square that holds the pattern at any angle
  // If not 0, only the disc of this radius is correlated, as core_search.h describes.
  double core = 0;
  std::vector<double> angles{};  // with a core, in order

  [[nodiscard]] Rect searched() const {
    return Rect{0, 0, side, side}.grown(core > 0 ? -std::max(static_cast<int>(side / 2.0 - core), 0) : 0);
  }
};

// `core` is the radius of the pattern's, or 0 to correlate all of it.
std::vector<Round> rounds_for(const Model& model, Measure measure, const Options& options, double core);

struct Drawing {
  double angle;
  Raster whole;
  Raster searched;  // the same, or its core
  Transform pose;   // of the placement (0, 0) of `searched`
};

// One for each angle at which something is left of the pattern. With `directions`, the model holds those.
std::vector<Drawing> drawings_for(const Model& model, const Round& round, bool directions);

// The score that an exact copy still has when its pose is as far from the nearest step as it can be.
double kept_score(const Model& model, const Round& round, Measure measure);
// The same, with a margin, for a match of `threshold`.
double needed_score(const Model& model, const Round& round, Measure measure, double threshold);

// One round's work on one reduced scene.
struct RoundSearch {
  Correlator& correlator;
  const Comparison& full;
  const Model& model;
  const Round& round;
  SharedLayer scene;
  Rect placements;
  std::vector<Drawing> drawings;
  const Control& control;

  // What is searched for of each drawing.
  [[nodiscard]] std::vector<Raster> searched() const;
  // With the reduced scene, for each of some drawings.
  [[nodiscard]] std::vector<Comparison> comparisons_of(std::span<const Raster> patterns) const;
  // The placements in parts, of which the device can keep the scene transformed, and so many maps.
  [[nodiscard]] std::vector<Rect> regions(int maps) const;
};

}  // namespace correlate::find
