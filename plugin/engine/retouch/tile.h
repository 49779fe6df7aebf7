#pragma once

#include "retouch/lattice.h"

namespace correlate::retouch {

struct TileOptions {
  int least_side = 0;  // 0 for one repeat, or for most of a texture that has none
  bool evens_light = true;
};

struct Tile {
  [[nodiscard]] Size size() const {
    return {unit.bounds().width * copies.width, unit.bounds().height * copies.height};
  }
  // Of the plane that it covers.
  [[nodiscard]] Raster part(const Rect& area) const;

  Raster unit;
  Size copies{1, 1};  // of that, where the texture is smaller than the tile
  std::optional<Lattice> lattice{};
};

// The least side of the area that a tile can be made of.
constexpr int least_texture_side = 8;

Tile make_tile(Correlator& correlator, const PreparedLayer& layer, const Rect& area,
               const TileOptions& options, const Control& control);

}  // namespace correlate::retouch
