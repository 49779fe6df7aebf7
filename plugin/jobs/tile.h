#pragma once

#include "jobs/engine_task.h"
#include "jobs/parameters.h"
#include "retouch/tile.h"

namespace correlate::jobs {

struct TileSettings {
  // Refuses values that are not allowed.
  TileSettings(const Procedure& procedure, const Values& values);

  // Refuses a texture, or a tile, past the limits.
  void check_limits(Size texture, std::size_t bytes_to_read) const;

  retouch::TileOptions options;
  std::string device;
};

// Of the texture's selected part, if it has a selection. Fails if that is too small.
retouch::Tile tile_of(Correlator& correlator, const Layer& texture, const TileSettings& settings,
                      const Control& control);
// The same as a step of a job.
retouch::Tile tile_of(const Layer& texture, const TileSettings& settings, EngineTask& engine,
                      Progress& progress, Span span);

// The x and y of both steps; none without a lattice.
std::vector<double> numbers_of(const std::optional<retouch::Lattice>& lattice);
// Says how a texture repeats. Its picture was halved `level` times.
std::string repeat_message(const retouch::Lattice& lattice, int level = 0);

}  // namespace correlate::jobs
