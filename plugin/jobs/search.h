#pragma once

#include "correlate/comparison.h"
#include "jobs/engine_task.h"

namespace correlate::jobs {

// How two layers are compared.
struct Terms {
  Measure measure;
  Channels channels;
  double min_overlap;
  bool isolate = false, faint = false;
};

struct Inputs {
  Layer scene, pattern;
  Point origin{};                  // of the scene, on the canvas
  std::optional<Rect> searched{};  // where in the scene the pattern's centre must be, if that is limited

  std::optional<Point> cut_from{};  // where the pattern lies in the scene, if it is a part of it

  // `prepared` is the scene, if that has been surveyed already.
  [[nodiscard]] Comparison compare(const Terms& terms, const Control& control,
                                   SharedLayer prepared = nullptr) const;
  // The part of the pattern that counts.
  [[nodiscard]] Layer thing(const Terms& terms) const;
};

// Where a host has a scene and a pattern. All but `read` is what it expects, before anything has been read.
struct SearchSource {
  Size scene, pattern;
  std::optional<Rect> searched;
  std::size_t bytes;  // that reading both takes
  // The pattern comes in the scene's encoding.
  std::function<Inputs(const RowsMoved&, Allocator)> read;

  // Refuses layers, or a map, past the limits.
  void check_limits(Measure measure, Size map = {}) const;
  // Within `span` of the progress. It gives up as soon as the engine has failed to start.
  std::pair<Inputs, Comparison> read_and_compare(const Terms& terms, EngineTask& engine, Progress& progress,
                                                 Span span) const;
};

}  // namespace correlate::jobs
