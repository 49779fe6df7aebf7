#include "align/search.h"

#include <numeric>

#include "core/parallel.h"

namespace correlate::align {
namespace {

struct Peak {
  Spot placement;
  double strength;
};

// Each sum of products over the root of the sum of their squares. Unrelated pictures give about the same
// spread of these whatever the overlap and however sparse the detail, so peaks can be compared.
void weigh_by_chance(ScoreMap& sums, const ScoreMap& squares) {
  const float largest = std::ranges::max(squares.strips, {}, &Strip::high).high;
  const float floor = 4 + 1e-5F * largest;
  const Rect& all = sums.placements();
  parallel_rows(all, [&](const Rect& strip) {
    float* __restrict values = sums.data() + all.index_of(strip.x, strip.y);
    const float* spreads = squares.data() + all.index_of(strip.x, strip.y);
    for (std::size_t i = 0, count = strip.area(); i < count; ++i) values[i] /= std::sqrt(std::abs(spreads[i]) + floor);
  });
}

std::vector<Peak> peaks_of(const ScoreMap& map) {
  const Rect& all = map.placements();
  const float highest = std::reduce(map.data(), map.data() + all.area(), 0.0F,
                                    [](float a, float b) { return std::max(a, b); });
  const float least = std::max(0.3F * highest, 0.6F * std::min(highest, 6.0F));
  std::vector<Peak> peaks;
  for (int y = all.y; highest > 0 && y < all.bottom(); ++y) {
    const float* row = map.data() + all.index_of(all.x, y);
    for (int x = all.x; x < all.right(); ++x) {
      const float value = row[x - all.x];
      if (value < least) continue;
      bool top = true;
      for (int i = 0; top && i < 9; ++i) top = map.at(x + i % 3 - 1, y + i / 3 - 1) <= value;
      if (!top) continue;
      const auto offset = [&](int dx, int dy) {
        const double before = map.at(x - dx, y - dy), after = map.at(x + dx, y + dy);
        return (after - before) / (2 * (2.0 * value - before - after) + 1e-9);
      };
      peaks.push_back({Spot(x + offset(1, 0), y + offset(0, 1)), value});
    }
  }
  return peaks;
}

// `small` has been through `turned` already. `home` and `reach` are in pixels of the level.
Peaks search(const Pair& pair, int level, const Detail& large, const Detail& small, bool moving_is_small,
             const Pose& turned, Spot home, double reach) {
  const Rect &scene = large.raster.bounds(), &pattern = small.raster.bounds();
  const Spot origin = spot_of({scene.x - pattern.x, scene.y - pattern.y});
  const Point middle = pixel_at(home - origin);
  const Rect placements =
      intersection(map_placements(Extent::full, scene.size(), pattern.size()),
                   Rect{middle.x, middle.y, 1, 1}.grown(static_cast<int>(std::min(reach + 2, 1e8))));
  if (placements.empty()) return {};
  ScoreMap map = products_of(pair, large.values, small.values, placements);
  weigh_by_chance(map, products_of(pair, large.squares, small.squares, placements));

  std::vector<Guess> guesses;
  for (const Peak& peak : peaks_of(map)) {
    const Pose pose = Pose{1, origin + peak.placement}.after(turned).between_levels(-level, -level);
    guesses.push_back({moving_is_small ? pose : pose.inverse(), level, peak.strength});
  }
  const auto first = [&](std::ptrdiff_t most, const auto& rank) {
    std::vector<Guess> chosen(std::min(most, std::ssize(guesses)));
    std::ranges::partial_sort_copy(guesses, chosen, {}, rank, rank);
    return chosen;
  };
  Peaks peaks{first(256, [](const Guess& guess) { return -guess.strength; }), {}};
  std::erase_if(guesses, [&](const Guess& guess) { return guess.strength < 0.4 * peaks.strongest[0].strength; });
  peaks.nearest = first(6, [&](const Guess& guess) { return std::norm(pair.move_of(guess.pose)); });
  return peaks;
}

}  // namespace

int level_with(const Pair& pair, double count) {
  constexpr int least_side = 12;
  const Rect &a = pair.fixed.bounds(), &b = pair.moving.bounds();
  const int side = std::min({a.width, a.height, b.width, b.height});
  const double fewer = std::min(pair.fixed.count(), pair.moving.count());
  int level = 0;
  while (std::ldexp(fewer, -2 * level - 1) >= count && side >> (level + 1) >= least_side) ++level;
  return level;
}

int search_level(const Pair& pair) {
  const auto larger = static_cast<double>(std::max(pair.fixed.bounds().area(), pair.moving.bounds().area()));
  int level = 0;
  while (std::ldexp(larger, -2 * level) > 190'000) ++level;
  return std::min(level, level_with(pair, 3000));
}

ScoreMap products_of(const Pair& pair, const SharedLayer& scene, const SharedLayer& pattern,
                     const Rect& placements) {
  ScoreMap map(placements);
  pair.correlator.fill(Comparison(scene, pattern, Measure::raw, Channels::luminance, 0), Method::rough,
                       placements, map, pair.control);
  return map;
}

Peaks search_shifts(const Pair& pair, int level, double degrees) {
  const bool moving_is_small = pair.moving.bounds().area() <= pair.fixed.bounds().area();
  Frame &large = moving_is_small ? pair.fixed : pair.moving, &small = moving_is_small ? pair.moving : pair.fixed;
  const Spot home = (moving_is_small ? pair.home : pair.home.inverse()).between_levels(level, level).shift;
  Detail pattern = small.detail(level);
  const Spot centre = centre_of(pattern.raster.bounds());
  const Pose turned = Pose::taking(centre, centre, std::polar(1.0, (moving_is_small ? 1 : -1) * degrees * degree));
  if (degrees != 0) pattern = Detail(posed_detail(pattern.raster, turned));
  // Reach limits the move of the moving frame's centre, which may be far from the one turned about.
  const double slack = moving_is_small ? 0 : std::abs(degrees) * degree * 2 * radius_of(large.bounds());
  return search(pair, level, large.detail(level), pattern, moving_is_small, turned, home,
                std::ldexp(pair.reach + slack, -level));
}

Peaks search_near_home(const Pair& pair) {
  constexpr int half_side = 96, reach = 64;
  const Rect shared = intersection(pair.moving.bounds(), pair.home.inverse().bounds_of(pair.fixed.bounds()));
  if (shared.empty()) return {};
  const Point middle = pixel_at(centre_of(shared));
  const Rect part = intersection(shared, Rect{middle.x, middle.y, 0, 0}.grown(half_side));
  return search(pair, 0, Detail(detail_of(pair.fixed.level(0).cropped(pair.home.bounds_of(part).grown(reach)))),
                Detail(detail_of(pair.moving.level(0).cropped(part))), true, {}, pair.home.shift,
                std::min<double>(reach, pair.reach));
}

}  // namespace correlate::align
