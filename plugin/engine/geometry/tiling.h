#pragma once

#include <cstddef>
#include <optional>
#include <vector>

#include "geometry/rect.h"

namespace correlate {

// How many planes of each kind a tile needs.
struct Workload {
  int scene_planes = 0, scene_spectra = 0, scene_tables = 0;
  int pattern_planes = 0, pattern_spectra = 0, pattern_tables = 0;
  int unwhitened = 0;  // planes with a margin, which borrow the memory of the scene's spectra
  int products = 0;
  int product_terms = 0;     // over all products
  bool keeps_scene = false;  // the products have spectra of their own, and leave the scene's as they are
  bool operator==(const Workload&) const = default;
};

struct TilingLimits {
  bool lanes = true;          // the kernels have the CPU shape
  int workers = 1;            // compute units
  int local_elements = 4096;  // complex numbers that a GPU work-group can hold
  std::size_t real_size = sizeof(float);
  std::size_t memory = 0;       // for all working buffers
  std::size_t most_memory = 0;  // taken only where `memory` would make the job several times slower
  std::size_t largest_buffer = 0;
  std::optional<Size> transform;  // overrides the cost model, for tests and for checking the model
  bool operator==(const TilingLimits&) const = default;
};

// The sizes of a tiling's working buffers, in bytes.
struct TileMemory {
  std::size_t planes = 0, scene_spectra = 0, product_spectra = 0, products = 0, scene_tables = 0;
  std::size_t pattern_planes = 0, pattern_spectra = 0, pattern_tables = 0;

  [[nodiscard]] std::size_t total() const {
    return planes + scene_spectra + product_spectra + products + scene_tables + pattern_planes +
           pattern_spectra + pattern_tables;
  }
  [[nodiscard]] std::size_t largest() const {
    return std::max({planes, scene_spectra, product_spectra, products, scene_tables, pattern_planes,
                     pattern_spectra, pattern_tables});
  }
};

// Overlap-save tiles: each transform yields `step` placements of one `piece` of the pattern.
struct Tiling {
  Size transform;
  Size step;
  Size piece;
  Size scene_plane, pattern_plane, product_plane;  // padded to whole vectors
  bool split = false;                              // the pattern is cut into pieces
  bool pattern_shared = true;                      // several tiles use the same spectrum of it
  int batch = 1;                                   // tiles that are worked on together
  double cost = 0;                                 // of the whole job, in nominal nanoseconds
};

// Rows a power of two apart would share cache sets.
constexpr int plane_pitch(int width) {
  return width % 128 == 0 ? width + 16 : width;
}
constexpr int vector_width = 8;
constexpr Size with_margin(Size plane) {
  return {plane.width + vector_width, plane.height + vector_width};
}
constexpr int table_block = 64;
// The size of a table of window sums. A GPU's is a summed-area table; a CPU's has one row for each block of
// the plane's rows.
constexpr Size table_size(Size plane, bool lanes) {
  return lanes ? Size{plane.width, plane.height / table_block}
               : Size{plane.width + vector_width, plane.height + 1};
}
// Whether the pattern's planes need a buffer of their own. A CPU reads them while it scores, so they cannot
// share the scene's.
constexpr bool keeps_pattern_planes(const Workload& load, const TilingLimits& limits) {
  return limits.lanes && load.pattern_tables > 0;
}

TileMemory tile_memory(const Tiling& tiling, const Workload& workload, const TilingLimits& limits);

// The nominal nanoseconds that transforming along an axis takes, per complex number.
double transform_cost(int length, bool columns, const TilingLimits& limits);

// The longest sequence that a GPU work-group takes through its stages.
int longest_local_run(bool columns, const TilingLimits& limits);

struct TilingProblem {
  std::vector<Rect> regions;  // of placements
  Size scene;
  Rect pattern;
  Workload whole, split;  // with the pattern in one piece, and in several
  TilingLimits limits;
  bool one_batch = false;  // if memory allows
  bool operator==(const TilingProblem&) const = default;
};

// The cheapest tiling of each region. Throws if not even the smallest tile fits.
Tiling plan_tiles(const TilingProblem& problem);

}  // namespace correlate
