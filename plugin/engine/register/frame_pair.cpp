#include "register/frame_pair.h"

#include "geometry/coverage.h"

namespace correlate::registration {
namespace {

// In pixels. A frame is not reduced below this side or this count for a search, since its peak would be lost
// among chance ones.
constexpr int least_search_side = 12;
constexpr double least_search_count = 3000;
// Holes in the overlap are counted on a grid of this many points each way.
constexpr int overlap_samples = 96;

}  // namespace

Rect FramePair::shared_by(const Transform& transform) const {
  return shared_part(moving.bounds(), fixed.bounds(), transform);
}

double FramePair::overlap(const Transform& transform) const {
  auto [shared, area] = covered_part(fixed.bounds(), {moving.bounds(), transform});
  if (shared.empty()) return 0;
  if (!fixed.opaque() || !moving.opaque()) {
    const int level = search_level();
    const Raster here = fixed.level(level), there = moving.level(level);
    const Transform back = transform.inverse().between_levels(level, level);
    const Spot step(shared.width / double{overlap_samples}, shared.height / double{overlap_samples});
    area = 0;
    for (int row = 0; row < overlap_samples; ++row) {
      for (int column = 0; column < overlap_samples; ++column) {
        const Spot spot = std::ldexp(1.0, -level) *
                          Spot(shared.x + (column + 0.5) * step.real(), shared.y + (row + 0.5) * step.imag());
        if (here.weight(pixel_at(spot)) > 0 && back.depth_at(spot) > 0 &&
            there.weight(pixel_at(back(spot))) > 0)
          area += step.real() * step.imag();
      }
    }
  }
  return area / std::min(fixed.count(),
                         moving.count() * std::pow(transform.scale_at(centre_of(shared_by(transform))), 2));
}

std::optional<Failure> FramePair::broken_limit(const Transform& transform, double slack) const {
  const Spot move = move_of(transform);
  if (std::max(std::abs(move.real()), std::abs(move.imag())) > reach + shift_slack + slack)
    return Failure::too_far;
  if (overlap(transform) < min_overlap * (slack > 0 ? 0.8 : 1 - 1e-9)) return Failure::small_overlap;
  return std::nullopt;
}

int FramePair::level_with(double count) const {
  const Rect &a = fixed.bounds(), &b = moving.bounds();
  const int side = std::min({a.width, a.height, b.width, b.height});
  const double fewer = std::min(fixed.count(), moving.count());
  int level = 0;
  while (std::ldexp(fewer, -2 * level - 1) >= count && side >> (level + 1) >= least_search_side) ++level;
  return level;
}

int FramePair::search_level() const {
  const Rect larger = std::ranges::max(fixed.bounds(), moving.bounds(), {}, &Rect::area);
  return std::min(level_within(larger, Pyramid::small_area), level_with(least_search_count));
}

}  // namespace correlate::registration
