#include "geometry/coverage.h"

#include <cstdint>
#include <vector>

namespace correlate::align {
namespace {

struct Stretch {
  double left, right;

  // Keeps the x for which `low` <= start + slope * x <= `high`.
  void keep(double start, double slope, double low, double high) {
    constexpr double slack = 1e-9;
    if (std::abs(slope) < slack) {
      if (start < low - slack || start > high + slack) right = -HUGE_VAL;
      return;
    }
    const auto [from, to] = std::minmax({(low - start) / slope, (high - start) / slope});
    left = std::max(left, std::ceil(from - slack));
    right = std::min(right, std::floor(to + slack));
  }
};

}  // namespace

Rect common_area(std::span<const PosedRect> covers) {
  Rect box = covers[0].pose.bounds_of(covers[0].rect);
  for (const auto& [rect, pose] : covers)
    box = intersection(box, rect.empty() ? Rect{} : pose.bounds_of(rect));

  // What they share is convex, so a rectangle is within it if its top and bottom edges are.
  constexpr int most_lines = 4096;
  const int lines = std::min(box.height, most_lines);
  std::vector<std::pair<int, Stretch>> edges;
  for (int line = 0; line <= lines && lines > 0; ++line) {
    const int y = box.y + static_cast<int>(std::int64_t{box.height} * line / lines);
    Stretch stretch{static_cast<double>(box.x), static_cast<double>(box.right())};
    for (const auto& [rect, pose] : covers) {
      const Pose back = pose.inverse();
      const Spot start = back(Spot(0, y));
      stretch.keep(start.real(), back.turn.real(), rect.x, rect.right());
      stretch.keep(start.imag(), back.turn.imag(), rect.y, rect.bottom());
    }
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

}  // namespace correlate::align
