#pragma once

#include "correlate/best_match.h"
#include "jobs/map_painter.h"
#include "jobs/parameters.h"
#include "jobs/search.h"

namespace correlate::jobs {

struct MapSettings {
  // Refuses values that are not allowed.
  MapSettings(const Procedure& procedure, const Values& values);

  Terms terms;
  Extent extent;
  Output output;
  Method method;
  std::string device;
};

struct MapPlacements {
  // Refuses a map with nothing to compute. `searched` is as in Inputs.
  MapPlacements(Extent extent, Size scene, Size pattern, const std::optional<Rect>& searched);

  Rect all, computed;
};

struct Map {
  ScoreMap scores;
  Point offset;  // of its first pixel, on the canvas
  Match best;    // its x and y are on the canvas
  bool is_flat;  // whether the pattern is
};

// Fails if no placement has a score.
Map compute_map(const MapSettings& settings, const SearchSource& source, EngineTask& engine,
                Progress& progress, Span span);

const char* lack_of_overlap_message();
const char* flat_pattern_warning();

}  // namespace correlate::jobs
