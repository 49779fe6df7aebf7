#include "align/sweep.h"

#include "core/parallel.h"
#include "image/filters.h"
#include "resample/resample.h"

namespace correlate::align {
namespace {

// Of the smaller thumbnail.
constexpr double thumbnail_pixels = 2600;
constexpr int scales_per_octave = 8;

// The detail of a frame, reduced by any factor.
Raster thumbnail(Frame& frame, double reduction) {
  const int level = std::max(static_cast<int>(std::floor(std::log2(reduction))), 0);
  const Pose enlarge = Pose{reduction, 0}.between_levels(0, level);
  const Raster source = frame.level(level);
  return detail_of(resampled(enlarge.scale() > 1.3 ? blurred(source, 1) : source, enlarge,
                             enlarge.inverse().bounds_of(source.bounds())));
}

// Lays turned copies of `large` side by side, so that one correlation tries them all. Returns for each turn
// the best pose of `small` on `large`, with its centre there.
std::vector<Guess> try_turns(const Pair& pair, const Raster& large, const Raster& small,
                             const SharedLayer& pattern, std::span<const Spot> turns) {
  const int side = static_cast<int>(2 * radius_of(large.bounds())) + 4,
            count = static_cast<int>(turns.size());
  const int across = static_cast<int>(std::ceil(std::sqrt(count)));
  const Raster atlas({0, 0, across * side, divide_up(count, across) * side}, 1, false);
  std::fill_n(atlas.at(0, 0, 0), atlas.bounds().area(), 0.0F);
  const std::vector<Rect> slots = cut(atlas.bounds(), {side, side});
  const auto into_slot = [&](int i) {
    return Pose::taking(centre_of(large.bounds()), centre_of(slots[i]), turns[i]);
  };
  parallel_for(count, [&](int i) {
    const Raster copy = posed_detail(large, into_slot(i));
    for (int y = copy.bounds().y; y < copy.bounds().bottom(); ++y)
      std::ranges::copy(copy.row(0, y), atlas.at(0, copy.bounds().x, y));
  });

  const Rect& box = small.bounds();
  const Rect placements = map_placements(Extent::same, atlas.bounds().size(), box.size());
  const ScoreMap map = products_of(pair, atlas.prepared(), pattern, placements);
  std::vector<Guess> best(count);
  parallel_for(count, [&](int i) {
    const Rect own = slots[i].moved(placements.x, placements.y);
    for (int y = own.y; y < own.bottom(); ++y) {
      const float* row = map.data() + placements.index_of(own.x, y);
      const float* top = std::max_element(row, row + own.width);
      if (*top <= best[i].strength) continue;
      const Spot shift = spot_of({own.x + static_cast<int>(top - row) - box.x, y - box.y});
      best[i] = {into_slot(i).inverse().after({1, shift}), 0, *top};
    }
  });
  return best;
}

void sweep_angles(const Pair& pair, double scale, int fineness, std::vector<Guess>& guesses) {
  const double moving_count = pair.moving.count() * scale * scale;
  const bool moving_is_small = moving_count <= pair.fixed.count();
  const double reduction =
      std::max(std::sqrt(std::min(moving_count, pair.fixed.count()) / thumbnail_pixels) / fineness, 1.0);
  const Raster fixed = thumbnail(pair.fixed, reduction), moving = thumbnail(pair.moving, reduction / scale);
  const Raster &small = moving_is_small ? moving : fixed, &large = moving_is_small ? fixed : moving;

  // From one angle to the next, the corners move by three pixels.
  std::vector<Spot> turns(round_up(static_cast<int>(360 * degree * radius_of(small.bounds()) / 3) + 1, 4));
  for (std::size_t i = 0; i < turns.size(); ++i)
    turns[i] = std::polar(1.0, 360 * degree * static_cast<double>(i) / static_cast<double>(turns.size()));
  constexpr double atlas_pixels = 4e6;
  const auto most = static_cast<std::size_t>(1 + atlas_pixels / std::pow(2 * radius_of(large.bounds()), 2));
  const SharedLayer pattern = small.prepared();
  const double spread =
      std::sqrt(pattern->typical_variance() * static_cast<double>(small.bounds().area())) + 1e-9;
  for (std::size_t first = 0; first < turns.size(); first += most) {
    const std::span some = std::span(turns).subspan(first, std::min(most, turns.size() - first));
    for (const Guess& guess : try_turns(pair, large, small, pattern, some)) {
      const Pose reduced = moving_is_small ? guess.pose : guess.pose.inverse();
      guesses.push_back({Pose{reduction, 0}.after(reduced).after({scale / reduction, 0}),
                         static_cast<int>(std::lround(std::log2(reduction))), guess.strength / spread});
    }
  }
}

}  // namespace

std::vector<Guess> sweep_poses(const Pair& pair, int fineness) {
  std::vector<Guess> guesses;
  const int steps = pair.freedom().scale ? scales_per_octave * fineness : 0;
  for (int step = -steps; step <= steps; ++step)
    sweep_angles(pair, std::exp2(static_cast<double>(step) / (scales_per_octave * fineness)), fineness,
                 guesses);
  std::ranges::stable_sort(guesses, std::greater(), &Guess::strength);
  return guesses;
}

bool sweep_is_quick(const Pair& pair) {
  const auto [fewer, more] = std::minmax({pair.fixed.count(), pair.moving.count()});
  return more < 16 * fewer;
}

}  // namespace correlate::align
