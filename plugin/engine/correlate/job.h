#pragma once

#include <vector>

#include "correlate/resident_layer.h"

namespace correlate {

// A device buffer of scores, row by row.
struct MapBuffer {
  device::Buffer buffer;
  Rect placements;
  int first_row = 0;  // of the buffer, where Correlator::correlate_each has stacked other maps above this one

  // The map that is so many further down that stack. Each starts on a whole vector.
  [[nodiscard]] MapBuffer below(int maps) const {
    return {buffer, placements, first_row + maps * round_up(placements.height, records::ROW_GROUP)};
  }
  [[nodiscard]] std::size_t scores_above() const { return Size{placements.width, first_row}.area(); }
};

// What the passes over one band of a map share.
struct Job {
  device::Context& context;
  FftCache& fft;
  const Comparison& comparison;
  ResidentLayer &scene, &pattern;
  Rect pattern_used;  // the pattern's pixels that can meet the scene
  MapBuffer map;
  const Control& control;
  // Told when the steps so far have scored the band's first rows, and no later one of the pass will.
  std::function<void(int rows, device::Schedule&)> scored_rows{};
};

// A tile whose scores are in the map buffer, with a summary of each group of its rows.
struct ScoredTile {
  Rect placements;
  std::vector<records::Summary> summaries;

  [[nodiscard]] Rect strip(std::size_t index) const {
    return intersection(placements,
                        {placements.x, placements.y + static_cast<int>(index) * records::ROW_GROUP,
                         placements.width, records::ROW_GROUP});
  }
};

inline records::Planes planes_of(Size size, int slots) {
  return {size.width, size.height, plane_pitch(size.width), slots};
}

}  // namespace correlate
