#include "jobs/move.h"

#include "geometry/coverage.h"
#include "jobs/limits.h"
#include "jobs/text.h"

namespace correlate::jobs {
namespace {

// How many of the layer's pixels its outline lies within that of its transform, at most.
int dent_of(const Move& move) {
  if (move.warp.is_homography()) return 0;
  const Rect& own = move.place;
  const Transform back = move.warp.nearest_homography().inverse();
  const auto corners = corners_of(own);
  constexpr int steps = 256;
  double deepest = 0;
  for (int side = 0; side < 4; ++side) {
    const Spot along = corners[(side + 1) % 4] - corners[side];
    for (int step = 0; step < steps; ++step) {
      const Spot rim = corners[side] + along * (1.0 * step / steps);
      deepest = std::max(deepest, ((back(move.warp.forward(rim)) - rim) / along).imag() * std::abs(along));
    }
  }
  return static_cast<int>(std::ceil(deepest));
}

}  // namespace

std::optional<Transform> Move::exact() const {
  return warp.snapped(place, align::whole_pixel_tolerance);
}

std::optional<Point> Move::by_offsets() const {
  const std::optional<Transform> whole = exact();
  return whole && whole->is_shift() ? std::optional(pixel_at(whole->shift())) : std::nullopt;
}

Warp Move::from_layer() const {
  return (exact() ? *exact() : warp).moved(-spot_of({place.x, place.y}), 0);
}

Resampling Move::resampling(Interpolation interpolation, const Encoding& encoding) const {
  return {from_layer(), bounds(), exact() ? Interpolation::nearest : interpolation, encoding};
}

const char* overstretched(const Move& move) {
  // Near the horizon of a perspective, a few pixels become any number.
  constexpr std::size_t harmless_area = 200'000'000;
  const Transform& pose = move.warp.nearest_homography();
  const std::size_t most_growth = pose.is_affine() ? 200 : 25;
  const Rect after = pose.bounds_of(move.place);
  if (after.area() > std::max(most_growth * move.place.area(), harmless_area) ||
      std::max(after.width, after.height) > longest_side)
    return _("it would be stretched beyond all measure; crop it to the part that the others show");
  return nullptr;
}

Rect fitted_canvas(const Rect& now, std::span<const Move> moves, Canvas canvas) {
  if (canvas == Canvas::keep) return now;
  Rect all = now;
  std::vector<PlacedRect> covers{{now, {}}};
  for (const Move& move : moves) {
    all = enclosure(all, move.bounds());
    // Resampling makes the outermost pixels translucent.
    covers.push_back({move.place.grown(move.exact() ? 0 : -2 - dent_of(move)),
                      move.exact().value_or(move.warp.nearest_homography())});
  }
  return canvas == Canvas::all ? all : common_area(covers);
}

}  // namespace correlate::jobs
