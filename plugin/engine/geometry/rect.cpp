#include "geometry/rect.h"

namespace correlate {

Rect intersection(const Rect& a, const Rect& b) {
  const int x = std::max(a.x, b.x), y = std::max(a.y, b.y);
  const Rect shared{x, y, std::min(a.right(), b.right()) - x, std::min(a.bottom(), b.bottom()) - y};
  return shared.empty() ? Rect{} : shared;
}

Rect enclosure(const Rect& a, const Rect& b) {
  if (a.empty()) return b;
  if (b.empty()) return a;
  const int x = std::min(a.x, b.x), y = std::min(a.y, b.y);
  return {x, y, std::max(a.right(), b.right()) - x, std::max(a.bottom(), b.bottom()) - y};
}

std::vector<Rect> cut(const Rect& whole, Size step) {
  std::vector<Rect> pieces;
  for (int y = whole.y; y < whole.bottom(); y += step.height)
    for (int x = whole.x; x < whole.right(); x += step.width)
      pieces.push_back(intersection(whole, {x, y, step.width, step.height}));
  return pieces;
}

Rect map_placements(Extent extent, Size scene, Size pattern) {
  const Rect scene_pixels{0, 0, scene.width, scene.height};
  switch (extent) {
    case Extent::same:
      return placements_centred_in(scene_pixels, pattern);
    case Extent::valid:
      return {0, 0, scene.width - pattern.width + 1, scene.height - pattern.height + 1};
    case Extent::full:
      return {1 - pattern.width, 1 - pattern.height, scene.width + pattern.width - 1,
              scene.height + pattern.height - 1};
    case Extent::corner:
      break;
  }
  return scene_pixels;
}

Point map_anchor(Extent extent, Size pattern) {
  return extent == Extent::corner ? Point{} : Point{pattern.width / 2, pattern.height / 2};
}

Rect placements_centred_in(const Rect& bounds, Size pattern) {
  return bounds.moved(-(pattern.width / 2), -(pattern.height / 2));
}

Rect covered_by(const Rect& piece, const Rect& placements) {
  return {placements.x + piece.x, placements.y + piece.y, placements.width + piece.width - 1,
          placements.height + piece.height - 1};
}

Rect pattern_in_reach(Size pattern, const Rect& scene, const Rect& placements) {
  const Rect reversed{1 - placements.right(), 1 - placements.bottom(), placements.width, placements.height};
  return intersection({0, 0, pattern.width, pattern.height}, covered_by(scene, reversed));
}

double meeting_pairs(Size pattern, Size scene, const Rect& placements) {
  const auto along = [](int first, int end, int pattern_length, int scene_length) {
    double pairs = 0;
    for (int at = first; at < end; ++at)
      pairs += std::max(0, std::min(at + pattern_length, scene_length) - std::max(at, 0));
    return pairs;
  };
  return along(placements.x, placements.right(), pattern.width, scene.width) *
         along(placements.y, placements.bottom(), pattern.height, scene.height);
}

}  // namespace correlate
