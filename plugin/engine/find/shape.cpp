#include "find/shape.h"

#include "core/parallel.h"
#include "resample/resample.h"

namespace correlate::find {
namespace {

constexpr int rim = 4;

double cross(Spot a, Spot b) {
  return (std::conj(a) * b).imag();
}

// Walks along the pixels' edges from the top left corner of `start`, with the inside on its right. Parts
// that touch at a corner are one.
template <typename Inside>
std::vector<Spot> trace(Point start, const Inside& inside) {
  const Spot first = spot_of(start), right(0, 1);
  std::vector<Spot> corners{first};
  for (Spot way = 1, at = first + way; at != first; at += way) {
    const auto ahead = [&](Spot side) { return inside(pixel_at(at + 0.5 * (way + way * side))); };
    const Spot turn = ahead(-right) ? -right : ahead(right) ? 1 : right;
    if (turn != 1.0) corners.push_back(at);
    way *= turn;
  }
  return corners;
}

std::vector<Spot> hull_of(std::vector<Spot> points) {
  std::ranges::sort(points, {}, [](Spot point) { return std::pair(point.imag(), point.real()); });
  std::vector<Spot> hull;
  for (int half = 0; half < 2; ++half) {
    const std::size_t base = hull.size();
    for (const Spot point : points) {
      while (hull.size() >= base + 2 && cross(hull.back() - hull[hull.size() - 2], point - hull.back()) <= 0)
        hull.pop_back();
      hull.push_back(point);
    }
    hull.pop_back();
    std::ranges::reverse(points);
  }
  return hull;
}

// Douglas and Peucker's method, which here turns stairs of pixels into lines. It keeps the first point.
void straighten(std::span<const Spot> line, std::vector<Spot>& kept) {
  const Spot chord = line.back() - line.front();
  const auto distance = [&](Spot point) {
    return chord == 0.0 ? std::abs(point - line.front())
                        : std::abs(cross(chord, point - line.front())) / std::abs(chord);
  };
  const auto farthest = std::ranges::max_element(line, {}, distance);
  if (distance(*farthest) < 0.95) return kept.push_back(line.front());
  straighten({line.begin(), farthest + 1}, kept);
  straighten({farthest, line.end()}, kept);
}

}  // namespace

Shape::Shape(const Layer& pattern) : cover_(weighted_bounds(pattern).grown(rim), 1, false) {
  const Rect box = cover_.bounds().grown(-rim);
  std::fill_n(cover_.at(0, box.x - rim, box.y - rim), cover_.bounds().area(), 0.0F);
  PixelRun run;
  for (int y = box.y; y < box.bottom(); ++y) {
    run.read(pattern, std::nullopt, box.x, y, box.width);
    std::ranges::copy(run.weights, cover_.at(0, box.x, y));
    most_ = std::max(most_, std::ranges::max(cover_.row(0, y)));
  }
}

Rect Shape::bounds_at(const Transform& pose) const {
  return pose.bounds_of(cover_.bounds().grown(1 - rim));
}

Raster Shape::drawn(std::span<const Transform> poses, const Rect& area) const {
  const Raster all(area, 1, false);
  const std::vector<Rect> columns = cut(area, {1024, area.height});
  parallel_for(static_cast<int>(columns.size()), [&](int index) {
    const Raster own = all.cropped(columns[index]);
    for (int y = area.y; y < area.bottom(); ++y) std::ranges::fill(own.row(0, y), 0.0F);
    for (const Transform& pose : poses) {
      const Rect part = intersection(own.bounds(), bounds_at(pose));
      if (part.empty()) continue;
      const Raster copy = resampled(cover_, pose.inverse(), part);
      // The cubic's ringing is no part of the shape.
      const float faint = pose.snapped(part, 0) ? 0 : most_ / 50;
      for (int y = part.y; y < part.bottom(); ++y)
        std::ranges::transform(copy.row(0, y), all.cropped(part).row(0, y), all.at(0, part.x, y),
                               [&](float share, float before) {
                                 return share > faint ? std::max(std::min(share, most_), before) : before;
                               });
    }
  });
  return all;
}

std::vector<Spot> Shape::outline() const {
  const auto inside = [&](Point pixel) { return *cover_.at(0, pixel.x, pixel.y) >= most_ / 2; };
  std::vector<Spot> extremes;
  const Rect box = cover_.bounds().grown(-rim);
  double count = 0;
  for (int y = box.y; y < box.bottom(); ++y) {
    Rect span;
    for (int x = box.x; x < box.right(); ++x) {
      if (!inside({x, y})) continue;
      span = enclosure(span, {x, y, 1, 1});
      ++count;
    }
    if (!span.empty()) std::ranges::copy(corners_of(span), std::back_inserter(extremes));
  }
  std::vector<Spot> line = trace(pixel_at(extremes.front()), inside);
  std::vector<Spot> hull = hull_of(extremes);
  const auto reached = [&](Spot corner) { return std::ranges::find(line, corner) != line.end(); };
  if (!std::ranges::all_of(hull, reached)) return hull;
  if (count < 64 || line.size() <= 12) return line;
  line.push_back(line.front());
  std::vector<Spot> straight;
  straighten(line, straight);
  return straight.size() >= 3 ? straight : hull;
}

}  // namespace correlate::find
