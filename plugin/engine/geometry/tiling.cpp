#include "geometry/tiling.h"

#include <bit>
#include <cmath>
#include <numeric>
#include <vector>

#include "core/error.h"
#include "geometry/fft_lengths.h"
#include "platform/host_memory.h"

namespace correlate {
namespace {

// One dimension of the problem.
struct Axis {
  int scene = 0, pattern = 0;
  int placements = 0;  // of the longest region
  int one_tile = 0;    // the shortest transform that takes any region at once
};

// The pattern may wrap around a transform as long as it meets only the zeros outside the scene.
void include_region(Axis& axis, int first, int count, int pattern_start) {
  const int reach = count + axis.pattern - 1, start = first + pattern_start;
  const int zeros_before = std::max(-start, 0), scene_end = std::min(axis.scene - start, reach);
  axis.placements = std::max(axis.placements, count);
  axis.one_tile = std::max({axis.one_tile, count, axis.pattern, scene_end, reach - zeros_before});
}

// One way to tile an axis.
struct Cut {
  int transform, step, piece, tiles, pieces;
  double cost;
};

std::vector<Cut> cuts_along(const Axis& axis, bool columns, const TilingLimits& limits) {
  std::vector<Cut> cuts;
  for (const int length : fft_lengths()) {
    const int transform = columns ? length : 2 * length;
    if (limits.transform && transform != (columns ? limits.transform->height : limits.transform->width))
      continue;
    const double cost = transform_cost(length, columns, limits);
    const auto add = [&](int piece) {
      int step = std::min(transform - piece + 1, axis.placements);
      if (step < axis.placements && step > 4 * vector_width) step -= step % vector_width;
      cuts.push_back(
          {transform, step, piece, divide_up(axis.placements, step), divide_up(axis.pattern, piece), cost});
    };
    if (transform >= axis.one_tile) {
      cuts.push_back({transform, axis.placements, axis.pattern, 1, 1, cost});
      // A somewhat longer transform can have cheaper stages.
      if (transform > axis.one_tile * 5 / 4) break;
      continue;
    }
    if (transform >= axis.pattern) add(axis.pattern);
    if (const int longest = transform - std::min(axis.placements, transform / 2) + 1; longest < axis.pattern)
      add(divide_up(axis.pattern, divide_up(axis.pattern, longest)));
  }
  return cuts;
}

Tiling tiling_from(const Cut& across, const Cut& down, Size scene) {
  const auto padded = [](int width, int height) {
    return Size{round_up(width, vector_width), round_up(height, vector_width)};
  };
  Tiling tiling;
  tiling.transform = {across.transform, down.transform};
  tiling.step = {across.step, down.step};
  tiling.piece = {across.piece, down.piece};
  tiling.split = across.pieces > 1 || down.pieces > 1;
  // A plane is aligned to a vector within its transform, so it may start up to a vector before the scene.
  tiling.scene_plane = padded(std::min(across.transform, scene.width + vector_width - 1),
                              std::min(down.transform, scene.height + vector_width - 1));
  tiling.pattern_plane = padded(across.piece, down.piece);
  tiling.product_plane = padded(across.step, down.step);
  return tiling;
}

// The nominal nanoseconds of a pass over memory, per pixel of a plane, when a tile takes `bytes`.
double memory_cost(std::size_t bytes, const TilingLimits& limits) {
  // A tile that is a batch by itself leaves a large GPU with too few work-groups.
  if (!limits.lanes) return 2 * bytes > limits.memory ? 0.34 : 0.3;
  return 0.12 + 0.04 * std::clamp(std::log2(static_cast<double>(bytes) / (3.0 * mebibyte)), 0.0, 5.0);
}

double job_cost(const Tiling& tiling, const Cut& across, const Cut& down, double regions, std::size_t bytes,
                const Workload& load, const TilingLimits& limits) {
  const double pass = memory_cost(bytes, limits);
  const auto area = [](Size size) { return static_cast<double>(size.area()); };
  const auto transform = [&](Size plane) {
    return (across.cost / 2 + pass) * across.transform * plane.height +
           (down.cost / 2 + pass) * area(tiling.transform);
  };
  const auto side = [&](Size plane, int planes, int spectra, int tables) {
    return spectra * transform(plane) +
           area(plane) * (planes * (0.3 + pass) + tables * (limits.lanes ? 0.3 + pass / 2 : 0.4 + 3 * pass));
  };
  // A CPU's loops over a row take a while to start.
  const double overhead = limits.lanes ? 2e3 + 120 * tiling.scene_plane.height : 1e4;
  const double pattern =
      side(tiling.pattern_plane, load.pattern_planes, load.pattern_spectra, load.pattern_tables);
  const double tile = side(tiling.scene_plane, load.scene_planes, load.scene_spectra, load.scene_tables) +
                      load.products * transform(tiling.product_plane) +
                      load.product_terms * pass * area(tiling.transform) + overhead;
  const double tiles = regions * across.tiles * down.tiles;
  return tiling.split ? tiles * across.pieces * down.pieces * (tile + pattern) : tiles * tile + pattern;
}

// A CPU's batch should stay in its cache; a GPU's should be as large as memory allows.
int batch_size(Tiling tiling, int tiles, const Workload& load, const TilingLimits& limits, bool one_batch) {
  const std::size_t cache = 4 * mebibyte * limits.workers;
  const std::size_t room = limits.lanes && !one_batch ? std::min(limits.memory, cache) : limits.memory;
  int fitting = 1;
  for (int too_many = tiling.split ? 2 : tiles + 1; too_many - fitting > 1;) {
    tiling.batch = std::midpoint(fitting, too_many);
    const TileMemory memory = tile_memory(tiling, load, limits);
    (memory.total() <= room && memory.largest() <= limits.largest_buffer ? fitting : too_many) = tiling.batch;
  }
  return divide_up(tiles, divide_up(tiles, fitting));
}

}  // namespace

TileMemory tile_memory(const Tiling& tiling, const Workload& load, const TilingLimits& limits) {
  const auto plane = [&](Size size) {
    return Size{plane_pitch(size.width), size.height}.area() * limits.real_size;
  };
  const auto table = [&](Size size) { return table_size(size, limits.lanes).area() * sizeof(double); };
  const std::size_t spectrum =
      Size{tiling.transform.width, tiling.transform.height + vector_width}.area() * limits.real_size;
  const std::size_t batch = tiling.batch;
  TileMemory memory;
  memory.planes = batch * load.scene_planes * plane(tiling.scene_plane);
  std::size_t& pattern_planes = keeps_pattern_planes(load, limits) ? memory.pattern_planes : memory.planes;
  pattern_planes = std::max(pattern_planes, load.pattern_planes * plane(tiling.pattern_plane));
  const std::size_t unwhitened =
      std::max(batch * with_margin(tiling.scene_plane).area(), with_margin(tiling.pattern_plane).area());
  memory.scene_spectra =
      std::max(batch * load.scene_spectra * spectrum, load.unwhitened * unwhitened * limits.real_size);
  // Unless the scene's spectra are kept, the one product overwrites them.
  memory.product_spectra = load.keeps_scene ? batch * load.products * spectrum : 0;
  memory.products = batch * load.products * plane(tiling.product_plane);
  memory.scene_tables = batch * load.scene_tables * table(tiling.scene_plane);
  memory.pattern_spectra = load.pattern_spectra * spectrum;
  memory.pattern_tables = load.pattern_tables * table(tiling.pattern_plane);
  return memory;
}

int longest_local_run(bool columns, const TilingLimits& limits) {
  // Fewer than four columns at a time would waste most of each memory transaction.
  return std::max(columns ? limits.local_elements / 4 : limits.local_elements, 8);
}

double transform_cost(int length, bool columns, const TilingLimits& limits) {
  double arithmetic = 0;
  for (const int radix : fft_radices(length, limits.lanes))
    arithmetic += radix > 8 ? 0.22 : radix == 8 ? 0.2 : radix == 5 ? 0.18 : 0.13;
  if (limits.lanes) return arithmetic * (length > 512 ? 1.15 : 1);
  const std::size_t launches = fft_runs(length, longest_local_run(columns, limits)).size();
  // Other lengths leave some of a work-group's items idle in each stage.
  return arithmetic * (std::has_single_bit(static_cast<unsigned>(length)) ? 1 : 1.25) +
         0.6 * static_cast<double>(launches - 1);
}

Tiling plan_tiles(const TilingProblem& problem) {
  const auto& [regions, scene, pattern, whole, split, limits, one_batch] = problem;
  Axis x{scene.width, pattern.width}, y{scene.height, pattern.height};
  for (const Rect& region : regions) {
    include_region(x, region.x, region.width, pattern.x);
    include_region(y, region.y, region.height, pattern.y);
  }
  // Splitting never pays for a pattern that fits a tile many times over.
  const int longest = std::max({pattern.width, pattern.height, 2 * vector_width});
  const bool small_pattern = Size{longest, longest}.area() * 1024 < limits.memory && !limits.transform;
  std::optional<Tiling> modest, generous;
  const std::vector<Cut> downs = cuts_along(y, true, limits);
  for (const Cut& across : cuts_along(x, false, limits)) {
    for (const Cut& down : downs) {
      Tiling tiling = tiling_from(across, down, scene);
      if (tiling.split && small_pattern) continue;
      const Workload& load = tiling.split ? split : whole;
      const TileMemory memory = tile_memory(tiling, load, limits);
      if (memory.total() > limits.most_memory || memory.largest() > limits.largest_buffer) continue;
      tiling.cost =
          job_cost(tiling, across, down, static_cast<double>(regions.size()), memory.total(), load, limits);
      // Memory costs time too: a process usually runs one job, so each page is new and the system must clear
      // it.
      if (limits.lanes && !one_batch) tiling.cost += 0.08 * static_cast<double>(memory.total());
      auto& best = memory.total() <= limits.memory ? modest : generous;
      if (!best || tiling.cost < best->cost) best = tiling;
    }
  }
  const auto& best = !modest || (generous && generous->cost * 2.5 < modest->cost) ? generous : modest;
  if (!best) throw Error(Fault::device_out_of_memory, "no tile fits the device's memory");
  Tiling tiling = *best;
  int tiles = 0;
  for (const Rect& region : regions)
    tiles += divide_up(region.width, tiling.step.width) * divide_up(region.height, tiling.step.height);
  tiling.pattern_shared = tiles > 1 && !tiling.split;
  tiling.batch = batch_size(tiling, tiles, tiling.split ? split : whole, limits, one_batch);
  return tiling;
}

}  // namespace correlate
