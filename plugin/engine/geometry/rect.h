#pragma once

#include <algorithm>
#include <array>
#include <cstddef>
#include <cstdint>
#include <vector>

#include "core/options.h"

namespace correlate {

struct Point {
  int x = 0, y = 0;
  bool operator==(const Point&) const = default;
};

constexpr std::array<Point, 4> neighbours_of(Point point) {
  return {{{point.x + 1, point.y}, {point.x - 1, point.y}, {point.x, point.y + 1}, {point.x, point.y - 1}}};
}

// Different for every point, for hashing.
constexpr std::int64_t key_of(Point point) {
  return point.y * (std::int64_t{1} << 32) + point.x;
}

struct Size {
  int width = 0, height = 0;
  bool operator==(const Size&) const = default;
  [[nodiscard]] std::size_t area() const { return static_cast<std::size_t>(width) * height; }
};

struct Rect {
  int x = 0, y = 0, width = 0, height = 0;
  bool operator==(const Rect&) const = default;

  [[nodiscard]] int right() const { return x + width; }
  [[nodiscard]] int bottom() const { return y + height; }
  [[nodiscard]] Size size() const { return {width, height}; }
  [[nodiscard]] bool empty() const { return width <= 0 || height <= 0; }
  [[nodiscard]] std::size_t area() const { return empty() ? 0 : size().area(); }
  [[nodiscard]] Rect moved(int dx, int dy) const { return {x + dx, y + dy, width, height}; }
  [[nodiscard]] Rect grown(int by) const { return {x - by, y - by, width + 2 * by, height + 2 * by}; }
  [[nodiscard]] bool contains(const Rect& other) const {
    return other.x >= x && other.y >= y && other.right() <= right() && other.bottom() <= bottom();
  }
  // Where a point of this rectangle lies in an array that holds it row by row.
  [[nodiscard]] std::size_t index_of(int px, int py) const {
    return static_cast<std::size_t>(py - y) * width + (px - x);
  }
};

// Row by row.
void for_each_pixel(const Rect& area, const auto& visit) {
  for (int y = area.y; y < area.bottom(); ++y)
    for (int x = area.x; x < area.right(); ++x) visit(Point{x, y});
}

constexpr int divide_up(int value, int divisor) {
  return (value + divisor - 1) / divisor;
}
constexpr int round_up(int value, int multiple) {
  return divide_up(value, multiple) * multiple;
}

// A low-discrepancy sequence: however many of its first points are taken, they cover the unit square evenly.
inline std::array<double, 2> scattered(int index) {
  const auto fraction = [index](double step) { return index * step - static_cast<int>(index * step); };
  return {fraction(0.7548776662), fraction(0.5698402910)};
}

inline Point scattered_in(const Rect& area, int index) {
  const auto [u, v] = scattered(index);
  return {area.x + static_cast<int>(u * area.width), area.y + static_cast<int>(v * area.height)};
}

Rect intersection(const Rect& a, const Rect& b);
// The smallest rectangle around both; an empty one counts for nothing.
Rect enclosure(const Rect& a, const Rect& b);
// `whole` cut into pieces of at most `step`, row by row.
std::vector<Rect> cut(const Rect& whole, Size step);
// The same with pieces of about one size, whose sides are at most `side`.
inline std::vector<Rect> cut_evenly(const Rect& whole, int side) {
  const auto even = [side](int length) { return divide_up(length, divide_up(length, side)); };
  return cut(whole, {even(whole.width), even(whole.height)});
}

// The placements that a map of this extent holds; empty if `valid` has none.
Rect map_placements(Extent extent, Size scene, Size pattern);
// What to add to a placement to get the scene pixel over which its map pixel lies.
Point map_anchor(Extent extent, Size pattern);
// The placements at which the pattern's centre pixel lies within `bounds`.
Rect placements_centred_in(const Rect& bounds, Size pattern);
// The scene pixels that `piece` of the pattern covers at any of `placements`.
Rect covered_by(const Rect& piece, const Rect& placements);
// The pattern pixels that lie on `scene` at any of `placements`.
Rect pattern_in_reach(Size pattern, const Rect& scene, const Rect& placements);
// How many pairs of pixels meet, summed over `placements`.
double meeting_pairs(Size pattern, Size scene, const Rect& placements);

}  // namespace correlate
