#include "image/morphology.h"

namespace correlate {

Raster dilated(const Raster& mask, int radius) {
  return above(spread(mask, radius + 0.5), std::exp(-1.0F));
}

double thickness_of(const Raster& mask) {
  const double area = area_of(mask);
  return 4 * area / std::max(area - area_of(eroded(extended(mask, mask.bounds().grown(1)), 1)), 1.0);
}

Rect bounds_within(const Raster& mask) {
  const Rect& all = mask.bounds();
  Rect bounds;
  for (int y = all.y; y < all.bottom(); ++y) {
    const std::span<float> row = mask.row(0, y);
    int first = 0, end = all.width;
    while (first < end && row[first] <= 0) ++first;
    while (first < end && row[end - 1] <= 0) --end;
    bounds = enclosure(bounds, {all.x + first, y, end - first, 1});
  }
  return bounds;
}

std::vector<std::vector<Point>> components_of(const Raster& mask) {
  const Raster open = above(mask);
  std::vector<std::vector<Point>> components;
  for_each_pixel(mask.bounds(), [&](Point seed) {
    if (*open.at(0, seed.x, seed.y) == 0) return;
    std::vector<Point>& component = components.emplace_back();
    const auto join = [&](Point at) {
      if (std::exchange(*open.at(0, at.x, at.y), 0.0F) > 0) component.push_back(at);
    };
    join(seed);
    for (std::size_t next = 0; next < component.size();) {
      const Point at = component[next++];
      for_each_pixel(intersection({at.x - 1, at.y - 1, 3, 3}, mask.bounds()), join);
    }
  });
  return components;
}

}  // namespace correlate
