#include "geometry/coverage.h"

#include <cstdint>
#include <utility>
#include <vector>

namespace correlate {
namespace {

// Where inner(normal, spot) + offset is not negative.
struct HalfPlane {
  Spot normal;
  double offset;

  double operator()(Spot spot) const { return inner(normal, spot) + offset; }
};

// The sides are straight in homogeneous coordinates, so this holds where a corner is beyond the horizon too.
std::array<HalfPlane, 4> sides_of(const PlacedRect& cover) {
  const Transform::Matrix m = cover.transform.inverse().matrix();
  const auto side = [&](std::size_t axis, double limit, double way) {
    return HalfPlane{way * Spot(m[3 * axis] - limit * m[6], m[3 * axis + 1] - limit * m[7]),
                     way * (m[3 * axis + 2] - limit * m[8])};
  };
  const Rect& rect = cover.rect;
  return {side(0, rect.x, 1), side(0, rect.right(), -1), side(1, rect.y, 1), side(1, rect.bottom(), -1)};
}

// The whole numbers from `left` to `right` on one line.
struct Stretch {
  double left, right;

  void keep(const HalfPlane& side, int y) {
    constexpr double slack = 1e-9;
    const double start = side(Spot(0, y)), rise = side.normal.real();
    if (rise > slack) {
      left = std::max(left, std::ceil(-start / rise - slack));
    } else if (rise < -slack) {
      right = std::min(right, std::floor(-start / rise + slack));
    } else if (start < -slack) {
      right = -HUGE_VAL;
    }
  }
};

}  // namespace

Covered covered_part(const Rect& rect, const PlacedRect& cover) {
  if (rect.empty() || cover.rect.empty()) return {};
  const std::array<Spot, 4> corners = corners_of(rect);
  std::vector<Spot> polygon(corners.begin(), corners.end()), clipped;
  for (const HalfPlane& side : sides_of(cover)) {
    for (Spot last = polygon.back(); const Spot next : polygon) {
      const double from = side(last), to = side(next);
      if ((from > 0) != (to > 0)) clipped.push_back(last + (next - last) * (from / (from - to)));
      if (to > 0) clipped.push_back(next);
      last = next;
    }
    polygon = std::exchange(clipped, {});
    if (polygon.empty() || !std::isfinite(std::norm(polygon.back()))) return {};
  }
  Covered part;
  for (Spot last = polygon.back(); const Spot next : polygon)
    part.area += (std::conj(std::exchange(last, next)) * next).imag() / 2;
  const auto [left, right] = std::ranges::minmax(polygon, {}, [](Spot spot) { return spot.real(); });
  const auto [top, bottom] = std::ranges::minmax(polygon, {}, [](Spot spot) { return spot.imag(); });
  const Spot slack(1e-6, 1e-6);
  const Point first = pixel_at(Spot(left.real(), top.imag()) + slack),
              last = pixel_at(Spot(right.real(), bottom.imag()) - slack);
  part.bounds = intersection(rect, {first.x, first.y, last.x - first.x + 1, last.y - first.y + 1});
  return part;
}

Rect common_area(std::span<const PlacedRect> covers) {
  Rect box = covers[0].transform.bounds_of(covers[0].rect);
  std::vector<HalfPlane> sides;
  for (const PlacedRect& cover : covers) {
    box = covered_part(box, cover).bounds;
    std::ranges::copy(sides_of(cover), std::back_inserter(sides));
  }

  // The common area is convex, so a rectangle lies within it if its top and bottom edges do.
  constexpr int most_lines = 4096;
  const int lines = std::min(box.height, most_lines);
  std::vector<std::pair<int, Stretch>> edges;
  for (int line = 0; line <= lines && lines > 0; ++line) {
    const int y = box.y + static_cast<int>(std::int64_t{box.height} * line / lines);
    Stretch stretch{static_cast<double>(box.x), static_cast<double>(box.right())};
    for (const HalfPlane& side : sides) stretch.keep(side, y);
    edges.emplace_back(y, stretch);
  }
  Rect best;
  for (auto top = edges.begin(); top != edges.end(); ++top) {
    for (auto bottom = top + 1; bottom != edges.end(); ++bottom) {
      const double left = std::max(top->second.left, bottom->second.left);
      const double width = std::min(top->second.right, bottom->second.right) - left;
      const int height = bottom->first - top->first;
      if (width * height > static_cast<double>(best.area()))
        best = {static_cast<int>(left), top->first, static_cast<int>(width), height};
    }
  }
  return best;
}

}  // namespace correlate
