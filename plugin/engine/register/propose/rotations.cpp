#include "core/parallel.h"
#include "image/filters.h"
#include "register/propose/proposers.h"
#include "resample/resample.h"

namespace correlate::registration {
namespace {

// The size of the smaller frame's thumbnail. At a scale of 1, one with twice the side is tried too.
constexpr double thumbnail_pixels = 2600;
constexpr int scales_per_octave = 8;
// In pixels: how far the corners move from one angle to the next.
constexpr double angle_step = 3;
// Limits on the pixels of rotated copies: the budget that the scales take shares of, and the size of one
// correlation. For a small frame in a much larger one, the budget allows only the part around home.
constexpr double turned_budget = 24e6, atlas_pixels = 4e6;

// The detail of part of a frame, reduced by any factor.
Raster thumbnail(Frame& frame, const Rect& part, double reduction) {
  const int level = std::max(std::ilogb(reduction), 0);
  const Transform enlarge = Transform::scaling(reduction).between_levels(0, level);
  const Raster source = frame.level(level).cropped(at_level(part, level));
  return detail_of(resampled(enlarge.scale() > 1.3 ? blurred(source, 1) : source, enlarge,
                             enlarge.inverse().bounds_of(source.bounds())));
}

// Lays turned copies of `large` side by side, so that one correlation tries them all. Returns for each turn
// the best transform of `small` onto `large`, with its centre there.
Proposals try_turns(const FramePair& pair, const Raster& large, const Raster& small,
                    std::span<const Spot> turns) {
  const int side = static_cast<int>(2 * radius_of(large.bounds())) + 4,
            count = static_cast<int>(turns.size());
  const int across = static_cast<int>(std::ceil(std::sqrt(count)));
  const Raster atlas({0, 0, across * side, divide_up(count, across) * side}, 1, false);
  std::fill_n(atlas.at(0, 0, 0), atlas.bounds().area(), 0.0F);
  const std::vector<Rect> slots = cut(atlas.bounds(), {side, side});
  const auto into_slot = [&](int i) {
    return Transform::taking(centre_of(large.bounds()), centre_of(slots[i]), turns[i]);
  };
  parallel_for(count, [&](int i) {
    const Raster copy = warped_detail(large, into_slot(i));
    for (int y = copy.bounds().y; y < copy.bounds().bottom(); ++y)
      std::ranges::copy(copy.row(0, y), atlas.at(0, copy.bounds().x, y));
  });

  const Rect& box = small.bounds();
  const SharedLayer pattern = small.prepared();
  const double spread = std::sqrt(pattern->typical_variance() * static_cast<double>(box.area())) + 1e-9;
  const Rect placements = map_placements(Extent::same, atlas.bounds().size(), box.size());
  const ScoreMap map = products_of(pair.correlator, atlas.prepared(), pattern, placements, pair.control);
  Proposals best(count);
  parallel_for(count, [&](int i) {
    const Rect own = slots[i].moved(placements.x, placements.y);
    for (int y = own.y; y < own.bottom(); ++y) {
      const float* row = map.data() + placements.index_of(own.x, y);
      const float* top = std::max_element(row, row + own.width);
      if (*top / spread <= best[i].strength) continue;
      const Spot shift = spot_of({own.x + static_cast<int>(top - row) - box.x, y - box.y});
      best[i] = {into_slot(i).inverse().after(Transform::translation(shift)), 0, *top / spread};
    }
  });
  return best;
}

void try_scale(const FramePair& pair, double scale, double pixels, double budget, Proposals& proposals) {
  const double moving_count = pair.moving.count() * scale * scale;
  const bool moving_is_small = moving_count <= pair.fixed.count();
  const double reduction = std::max(std::sqrt(std::min(moving_count, pair.fixed.count()) / pixels), 1.0);
  const std::array frames{&pair.fixed, &pair.moving};
  const std::array reductions{reduction, reduction / scale};
  const int lesser = moving_is_small ? 1 : 0, greater = 1 - lesser;
  const Rect& whole = frames[lesser]->bounds();
  const double radius = radius_of(whole) / reductions[lesser];
  std::vector<Spot> turns(round_up(static_cast<int>(360 * degree * radius / angle_step) + 1, 4));
  const auto count = static_cast<double>(turns.size());
  for (double i = 0; Spot & turn : turns) turn = std::polar(1.0, 360 * degree * i++ / count);

  const double largest_radius = std::sqrt(budget / count) / 2;
  if (largest_radius < radius / 2) return;
  Rect part = frames[greater]->bounds();
  if (radius_of(part) / reductions[greater] > largest_radius) {
    const Point home = pixel_at((moving_is_small ? pair.home : pair.home.inverse())(centre_of(whole)));
    const auto side = static_cast<int>(std::numbers::sqrt2 * largest_radius * reductions[greater]);
    const auto start = [&](int middle, int first, int length) {
      return std::max(std::min(middle - side / 2, first + length - side), first);
    };
    part = intersection(part,
                        {start(home.x, part.x, part.width), start(home.y, part.y, part.height), side, side});
  }
  const Raster small = thumbnail(*frames[lesser], whole, reductions[lesser]),
               large = thumbnail(*frames[greater], part, reductions[greater]);
  const auto most = static_cast<std::size_t>(1 + atlas_pixels / std::pow(2 * radius_of(large.bounds()), 2));
  for (std::size_t first = 0; first < turns.size(); first += most) {
    for (const Proposal& found : try_turns(
             pair, large, small, std::span(turns).subspan(first, std::min(most, turns.size() - first)))) {
      const Transform reduced = moving_is_small ? found.transform : found.transform.inverse();
      proposals.push_back(
          {Transform::scaling(reduction).after(reduced).after(Transform::scaling(scale / reduction)),
           static_cast<int>(std::lround(std::log2(reduction))), found.strength});
    }
  }
}

}  // namespace

Proposals propose_rotations(const FramePair& pair) {
  Proposals proposals;
  const int steps = pair.model.has(MotionModel::zoom) ? scales_per_octave : 0;
  for (int step = -steps; step <= steps; ++step)
    try_scale(pair, std::exp2(step / double{scales_per_octave}), thumbnail_pixels,
              turned_budget / (step == 0 ? 4 : scales_per_octave), proposals);
  if (pair.level_with(4 * thumbnail_pixels) > 0)
    try_scale(pair, 1, 4 * thumbnail_pixels, turned_budget / 4, proposals);
  std::ranges::stable_sort(proposals, std::greater(), &Proposal::strength);
  return proposals;
}

}  // namespace correlate::registration
