#include "core/parallel.h"
#include "register/propose/proposers.h"

namespace correlate::registration {
namespace {

// The most placements of one search on detail, and of all the rotated ones together. A larger search compares
// plain pixels, which takes a third of the time.
constexpr std::size_t search_budget = 10'000'000, rotated_budget = 6'000'000;
// The coarse search keeps about this many pixels of the smaller frame.
constexpr double least_coarse_count = 2500;
// The widest of the small rotations, and the pixels by which the rim moves from one to the next.
constexpr double widest_small_rotation = 7.5 * degree, rotation_step = 4;
// Peaks are proposed down to `listed_share` of the highest. Those over `equal_share` of it may also be
// proposed for being near home.
constexpr float listed_share = 0.3F, equal_share = 0.4F;
constexpr std::size_t most_peaks = 24, most_peaks_per_rotation = 4, most_strongest = 5, most_nearest = 4;
// A shift is distinct if 1 − NCC is `distinct_misfit_ratio` times larger for every other, or if its peak on
// detail is `distinct_peak_ratio` times the next. It then gets a prior of `distinct_prior` nats.
constexpr float distinct_misfit_ratio = 3;
constexpr double distinct_peak_ratio = 2, distinct_prior = 8;
// In pixels: half the side of the part that is searched for near home, and how far.
constexpr int home_half_side = 96, home_reach = 64;

// Turns sums of products into z-scores, by dividing each by the root of the sum of the squared products. For
// unrelated pictures, these have about the same spread whatever the overlap and however sparse the detail, so
// peaks can be compared.
void weigh_by_chance(ScoreMap& sums, const ScoreMap& squares) {
  const float floor = 4 + 1e-5F * squares.highest();
  const Rect& all = sums.placements();
  parallel_rows(all, [&](const Rect& strip) {
    float* __restrict values = sums.data() + all.index_of(strip.x, strip.y);
    const float* spreads = squares.data() + all.index_of(strip.x, strip.y);
    for (std::size_t i = 0, count = strip.area(); i < count; ++i)
      values[i] /= std::sqrt(std::abs(spreads[i]) + floor);
  });
}

// The highest score, or the lowest if that is farther from 0, as for a negative.
float extreme_of(const ScoreMap& map) {
  float low = 0, high = 0;
  const float* scores = map.data();
  const std::size_t count = map.placements().area();
  std::array<float, 8> lows{}, highs{};
  for (std::size_t i = 0; i < count; i += lows.size()) {
    for (std::size_t lane = 0; lane < std::min(lows.size(), count - i); ++lane) {
      lows[lane] = std::min(lows[lane], scores[i + lane]);
      highs[lane] = std::max(highs[lane], scores[i + lane]);
    }
  }
  low = std::ranges::min(lows);
  high = std::ranges::max(highs);
  return -low > 1.1F * high ? low : high;
}

void keep_first(Proposals& proposals, std::size_t most, const auto& rank) {
  Proposals chosen(std::min(most, proposals.size()));
  std::ranges::partial_sort_copy(proposals, chosen, {}, rank, rank);
  proposals = chosen;
}

Proposals strongest(Proposals proposals, std::size_t most = most_peaks) {
  keep_first(proposals, most, [](const Proposal& one) { return -one.strength; });
  return proposals;
}

// The strongest peaks, and halfway down their list the strong ones that are nearest to home.
Proposals strongest_and_nearest(const FramePair& pair, Proposals peaks) {
  Proposals proposals = strongest(peaks, most_strongest);
  std::erase_if(peaks,
                [&](const Proposal& one) { return one.strength < equal_share * proposals[0].strength; });
  keep_first(peaks, most_nearest,
             [&](const Proposal& one) { return std::norm(pair.move_of(one.transform)); });
  proposals.insert(proposals.begin() + std::ssize(proposals) / 2, peaks.begin(), peaks.end());
  return proposals;
}

// One search at one level. The larger frame is its scene, since that is what the correlator tiles.
class ShiftSearch {
 public:
  ShiftSearch(const FramePair& pair, int level)
      : ShiftSearch(pair, level, pair.moving.bounds().area() <= pair.fixed.bounds().area(), pair.reach) {}
  ShiftSearch(const FramePair& pair, int level, bool moving_is_pattern, double reach)
      : pair_(pair),
        scene_(moving_is_pattern ? pair.fixed : pair.moving),
        pattern_(moving_is_pattern ? pair.moving : pair.fixed),
        level_(level),
        moving_is_pattern_(moving_is_pattern),
        reach_(reach) {}

  [[nodiscard]] std::size_t cost(double angle = 0) const {
    const Rect pattern =
        Transform::taking(0, 0, std::polar(1.0, angle)).bounds_of(at_level(pattern_.bounds(), level_));
    return map_placements(Extent::full, at_level(scene_.bounds(), level_).size(), pattern.size()).area();
  }

  Proposals by_detail() {
    return cost() > search_budget ? by_pixels(0.5, distinct_misfit_ratio)
                                  : by_detail(scene_.detail(level_), pattern_.detail(level_));
  }

  Proposals by_rotated_detail(double angle) {
    const Raster pattern = pattern_.detail(level_).raster;
    const Spot centre = centre_of(pattern.bounds());
    rotation_ = as_searched(Transform::taking(centre, centre, std::polar(1.0, angle)));
    // Reach limits the move of the moving frame's centre, which may be far from the one turned about.
    reach_ += std::abs(angle) * 2 * radius_of(scene_.bounds());
    return by_detail(scene_.detail(level_), Detail(warped_detail(pattern, rotation_)));
  }

  Proposals by_detail(const Detail& scene, const Detail& pattern) {
    const Rect all = placements(scene.raster.bounds(), pattern.raster.bounds());
    if (all.empty()) return {};
    ScoreMap map = products_of(pair_.correlator, scene.values, pattern.values, all, pair_.control);
    weigh_by_chance(map, products_of(pair_.correlator, scene.squares, pattern.squares, all, pair_.control));
    const float extreme = extreme_of(map), highest = std::abs(extreme);
    // Chance peaks reach a z-score of about 5, and a much lower threshold would list too many of them.
    return peaks_of(map, std::max(listed_share * highest, std::min(0.6F * highest, 3.6F)), extreme < 0);
  }

  // By the NCC of the plain pixels. Lists the peaks whose 1 − NCC is at most `ratio` times that of the
  // highest.
  Proposals by_pixels(double min_overlap, float ratio) {
    const Raster scene = scene_.level(level_), pattern = pattern_.level(level_);
    ScoreMap map(placements(scene.bounds(), pattern.bounds()));
    if (map.placements().empty()) return {};
    const Comparison comparison(scene.prepared(), pattern.prepared(), Measure::normalized,
                                Channels::luminance, std::max(pair_.min_overlap, min_overlap), pair_.control);
    pair_.correlator.fill(comparison, Method::rough, map.placements(), map, pair_.control);
    const float highest = map.strips.empty() ? 0 : map.highest();
    return peaks_of(map, std::max(1 - ratio * (1 - highest) - 2e-4F, 0.7F * highest), false);
  }

 private:
  // Converts a transform of the moving frame to one of the pattern, or back.
  [[nodiscard]] Transform as_searched(const Transform& transform) const {
    return moving_is_pattern_ ? transform : transform.inverse();
  }

  // The placements within the limit on the shift, for these parts of the two frames.
  Rect placements(const Rect& of_scene, const Rect& of_pattern) {
    origin_ = spot_of({of_scene.x - of_pattern.x, of_scene.y - of_pattern.y});
    const Point middle = pixel_at(as_searched(pair_.home).between_levels(level_, level_).shift() - origin_);
    const auto margin = static_cast<int>(std::min(std::ldexp(reach_, -level_) + 2, 1e8));
    return intersection(map_placements(Extent::full, of_scene.size(), of_pattern.size()),
                        Rect{middle.x, middle.y, 1, 1}.grown(margin));
  }

  [[nodiscard]] Proposals peaks_of(const ScoreMap& map, float least, bool inverted) const {
    constexpr std::size_t most_listed = 100'000;
    const Rect& all = map.placements();
    const float sign = inverted ? -1 : 1;
    Proposals peaks;
    for (int y = all.y; y < all.bottom(); ++y) {
      const float* row = map.data() + all.index_of(all.x, y);
      for (int x = all.x; x < all.right(); ++x) {
        const float value = sign * row[x - all.x];
        bool top = value > least;
        for (int i = 0; top && i < 9; ++i) top = sign * map.at(x + i % 3 - 1, y + i / 3 - 1) <= value;
        if (!top) continue;
        const auto offset = [&](int dx, int dy) {
          const double before = sign * map.at(x - dx, y - dy), after = sign * map.at(x + dx, y + dy);
          return (after - before) / (2 * (2.0 * value - before - after) + 1e-9);
        };
        const Transform placed =
            Transform::translation(origin_ + Spot(x + offset(1, 0), y + offset(0, 1))).after(rotation_);
        peaks.push_back({as_searched(placed.between_levels(-level_, -level_)), level_, value, inverted});
      }
      if (peaks.size() < most_listed) continue;
      peaks = strongest(peaks, most_listed / 2);
      least = static_cast<float>(peaks.back().strength);
    }
    return peaks;
  }

  const FramePair& pair_;
  Frame &scene_, &pattern_;
  int level_;
  bool moving_is_pattern_;
  double reach_;
  Transform rotation_;  // what has been done to the pattern
  Spot origin_;
};

int coarse_level(const FramePair& pair) {
  return std::min(pair.search_level() + 2, pair.level_with(least_coarse_count));
}

int finest_affordable_level(const FramePair& pair) {
  int level = pair.search_level();
  while (level > 0 && ShiftSearch(pair, level - 1).cost() <= search_budget) --level;
  return level;
}

}  // namespace

Proposals propose_shifts(const FramePair& pair) {
  return strongest(ShiftSearch(pair, pair.search_level()).by_detail());
}

Proposals propose_coarse_shifts(const FramePair& pair) {
  const int level = coarse_level(pair);
  return level > pair.search_level() ? strongest(ShiftSearch(pair, level).by_detail()) : Proposals{};
}

Proposals propose_fine_shifts(const FramePair& pair) {
  Proposals proposals;
  for (int level = pair.search_level() - 1; level >= finest_affordable_level(pair); --level)
    std::ranges::copy(strongest(ShiftSearch(pair, level).by_detail()), std::back_inserter(proposals));
  return strongest(proposals);
}

Proposals propose_small_rotations(const FramePair& pair) {
  const int level = std::min(pair.search_level() + 1, coarse_level(pair));
  const double radius =
      std::ldexp(std::min(radius_of(pair.fixed.bounds()), radius_of(pair.moving.bounds())), -level);
  const auto steps = static_cast<int>(std::ceil(widest_small_rotation * radius / rotation_step));
  Proposals proposals;
  std::size_t spent = 0;
  // From 0 outwards.
  for (int i = 0; i <= 2 * steps; ++i) {
    const double angle = widest_small_rotation * (i % 2 == 0 ? -i : i + 1) / (2 * steps);
    ShiftSearch search(pair, level);
    if (spent += search.cost(angle); spent > rotated_budget) break;
    std::ranges::copy(strongest(search.by_rotated_detail(angle), most_peaks_per_rotation),
                      std::back_inserter(proposals));
  }
  return strongest(proposals);
}

Proposals propose_best_fits(const FramePair& pair) {
  return strongest_and_nearest(pair, ShiftSearch(pair, finest_affordable_level(pair)).by_pixels(0, 1.5));
}

Proposals propose_distinct_fit(const FramePair& pair) {
  if (pair.search_level() > 0) return {};
  ShiftSearch search(pair, 0);
  Proposals best = strongest(search.by_pixels(1, distinct_misfit_ratio), 2);
  if (best.size() != 1 && search.cost() <= search_budget) best = strongest(search.by_detail(), 2);
  if (best.empty() || (best.size() > 1 && best[0].strength < distinct_peak_ratio * best[1].strength))
    return {};
  best[0].prior = distinct_prior;
  return {best[0]};
}

Proposals propose_shifts_near_home(const FramePair& pair) {
  const Rect shared = pair.shared_by(pair.home);
  if (shared.empty() || pair.search_level() == 0) return {};
  const Point middle = pixel_at(centre_of(shared));
  const Rect part = intersection(shared, Rect{middle.x, middle.y, 0, 0}.grown(home_half_side));
  const Detail scene(detail_of(pair.fixed.level(0).cropped(pair.home.bounds_of(part).grown(home_reach))));
  return strongest_and_nearest(pair,
                               ShiftSearch(pair, 0, true, std::min<double>(home_reach, pair.reach))
                                   .by_detail(scene, Detail(detail_of(pair.moving.level(0).cropped(part)))));
}

}  // namespace correlate::registration
