#include "jobs/whole_area.h"

namespace correlate::jobs {

void WholeArea::add(const Rect& tile, const std::byte* samples) {
  with_sample_type(format_.type, [&]<typename Sample>(Sample) {
    for_each_pixel(intersection(tile, within_), [&](Point at) {
      const Sample alpha = reinterpret_cast<const Sample*>(
          samples)[tile.index_of(at.x, at.y) * (format_.colours + 1) + format_.colours];
      if (static_cast<double>(alpha) < 0.999 * full_scale_of<Sample>()) return;
      auto& runs = runs_[at.y - within_.y];
      const int x = at.x - within_.x;
      if (runs.empty() || runs.back().second != x) runs.emplace_back(x, x);
      ++runs.back().second;
    });
  });
}

// For each row, the largest rectangle under the histogram of the opaque pixels above it.
Rect WholeArea::largest(bool of_full_width) const {
  Rect best;
  std::vector<int> heights(within_.width + 1), above = heights, rising;
  for (int y = 0; y < within_.height; ++y) {
    heights.swap(above);
    std::ranges::fill(heights, 0);
    for (const auto& [first, end] : runs_[y])
      for (int x = first; x < end; ++x) heights[x] = above[x] + 1;
    rising.clear();
    for (int x = 0; x <= within_.width; rising.push_back(x++)) {
      while (!rising.empty() && heights[rising.back()] >= heights[x]) {
        const int height = heights[rising.back()];
        rising.pop_back();
        const int left = rising.empty() ? 0 : rising.back() + 1;
        if (const Rect rect{left, y + 1 - height, x - left, height};
            rect.area() > best.area() && (!of_full_width || rect.width == within_.width))
          best = rect;
      }
    }
  }
  return best.moved(within_.x, within_.y);
}

}  // namespace correlate::jobs
