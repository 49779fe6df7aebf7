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
  const float largest = squares.highest();
  const float floor = 4 + 1e-5F * largest;
  const Rect& all = sums.placements();
  parallel_rows(all, [&](const Rect& strip) {
    float* __restrict values = sums.data() + all.index_of(strip.x, strip.y);
    const float* spreads = squares.data() + all.index_of(strip.x, strip.y);
    for (std::size_t i = 0, count = strip.area(); i < count; ++i)
      values[i] /= std::sqrt(std::abs(spreads[i]) + floor);
  });
}

float highest_in(const ScoreMap& map) {
  return std::reduce(map.data(), map.data() + map.placements().area(), 0.0F,
                     [](float a, float b) { return std::max(a, b); });
}

std::vector<Peak> peaks_of(const ScoreMap& map, float least) {
  const Rect& all = map.placements();
  std::vector<Peak> peaks;
  for (int y = all.y; y < all.bottom(); ++y) {
    const float* row = map.data() + all.index_of(all.x, y);
    for (int x = all.x; x < all.right(); ++x) {
      const float value = row[x - all.x];
      if (value <= least) continue;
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

// One search at one level. The larger frame is its scene, since that is what the correlator tiles.
class Search {
 public:
  Search(const Pair& pair, int level, bool moving_is_pattern)
      : scene(moving_is_pattern ? pair.fixed : pair.moving),
        pattern(moving_is_pattern ? pair.moving : pair.fixed),
        reach(pair.reach),
        pair_(pair),
        level_(level),
        moving_is_pattern_(moving_is_pattern) {}
  Search(const Pair& pair, int level)
      : Search(pair, level, pair.moving.bounds().area() <= pair.fixed.bounds().area()) {}

  // The placements within reach, for these parts of the two frames.
  Rect placements(const Rect& of_scene, const Rect& of_pattern) {
    origin_ = spot_of({of_scene.x - of_pattern.x, of_scene.y - of_pattern.y});
    const Point middle = pixel_at(as_searched(pair_.home).between_levels(level_, level_).shift - origin_);
    const auto margin = static_cast<int>(std::min(std::ldexp(reach, -level_) + 2, 1e8));
    return intersection(map_placements(Extent::full, of_scene.size(), of_pattern.size()),
                        Rect{middle.x, middle.y, 1, 1}.grown(margin));
  }

  // Swaps a pose of the moving frame and a pose of the pattern.
  [[nodiscard]] Pose as_searched(const Pose& pose) const {
    return moving_is_pattern_ ? pose : pose.inverse();
  }

  [[nodiscard]] Peaks ranked(const std::vector<Peak>& found) const {
    std::vector<Guess> guesses(found.size());
    std::ranges::transform(found, guesses.begin(), [&](const Peak& peak) {
      return Guess{
          as_searched(Pose{1, origin_ + peak.placement}.after(turned).between_levels(-level_, -level_)),
          level_, peak.strength};
    });
    const auto first = [&](std::ptrdiff_t most, const auto& rank) {
      std::vector<Guess> chosen(std::min(most, std::ssize(guesses)));
      std::ranges::partial_sort_copy(guesses, chosen, {}, rank, rank);
      return chosen;
    };
    Peaks peaks{first(24, [](const Guess& guess) { return -guess.strength; }), {}};
    std::erase_if(guesses,
                  [&](const Guess& guess) { return guess.strength < 0.4 * peaks.strongest[0].strength; });
    peaks.nearest = first(4, [&](const Guess& guess) { return std::norm(pair_.move_of(guess.pose)); });
    return peaks;
  }

  Peaks compare(const Detail& of_scene, const Detail& of_pattern) {
    const Rect all = placements(of_scene.raster.bounds(), of_pattern.raster.bounds());
    if (all.empty()) return {};
    ScoreMap map = products_of(pair_, of_scene.values, of_pattern.values, all);
    weigh_by_chance(map, products_of(pair_, of_scene.squares, of_pattern.squares, all));
    const float highest = highest_in(map);
    return ranked(peaks_of(map, std::max(0.3F * highest, 0.6F * std::min(highest, 6.0F))));
  }

  Frame &scene, &pattern;
  double reach;
  Pose turned;  // what has been done to the pattern

 private:
  const Pair& pair_;
  int level_;
  bool moving_is_pattern_;
  Spot origin_;
};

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
  const Rect larger = std::ranges::max(pair.fixed.bounds(), pair.moving.bounds(), {}, &Rect::area);
  return std::min(level_within(larger, small_area), level_with(pair, 3000));
}

ScoreMap products_of(const Pair& pair, const SharedLayer& scene, const SharedLayer& pattern,
                     const Rect& placements) {
  ScoreMap map(placements);
  pair.correlator.fill(Comparison(scene, pattern, Measure::raw, Channels::luminance, 0), Method::rough,
                       placements, map, pair.control);
  return map;
}

Peaks search_shifts(const Pair& pair, int level, double degrees) {
  Search search(pair, level);
  Detail pattern = search.pattern.detail(level);
  if (degrees != 0) {
    const Spot centre = centre_of(pattern.raster.bounds());
    search.turned = search.as_searched(Pose::taking(centre, centre, std::polar(1.0, degrees * degree)));
    pattern = Detail(posed_detail(pattern.raster, search.turned));
    // Reach limits the move of the moving frame's centre, which may be far from the one turned about.
    search.reach += std::abs(degrees) * degree * 2 * radius_of(search.scene.bounds());
  }
  return search.compare(search.scene.detail(level), pattern);
}

Peaks search_best_fits(const Pair& pair, int level) {
  Search search(pair, level);
  const Raster scene = search.scene.level(level), pattern = search.pattern.level(level);
  ScoreMap map(search.placements(scene.bounds(), pattern.bounds()));
  const Comparison comparison(scene.prepared(), pattern.prepared(), Measure::normalized, Channels::luminance,
                              pair.options.min_overlap, pair.control);
  pair.correlator.fill(comparison, Method::rough, map.placements(), map, pair.control);
  const float highest = highest_in(map);
  return search.ranked(peaks_of(map, std::max(highest - (1 - highest) / 2 - 2e-4F, 0.0F)));
}

Peaks search_near_home(const Pair& pair) {
  constexpr int half_side = 96, reach = 64;
  const Rect shared = pair.shared_by(pair.home);
  if (shared.empty()) return {};
  const Point middle = pixel_at(centre_of(shared));
  const Rect part = intersection(shared, Rect{middle.x, middle.y, 0, 0}.grown(half_side));
  Search search(pair, 0, true);
  search.reach = std::min<double>(reach, pair.reach);
  return search.compare(
      Detail(detail_of(pair.fixed.level(0).cropped(pair.home.bounds_of(part).grown(reach)))),
      Detail(detail_of(pair.moving.level(0).cropped(part))));
}

}  // namespace correlate::align
