#include "image/pyramid.h"

#include "image/filters.h"

namespace correlate {

Raster Pyramid::level(int level) {
  int made = level;
  while (made > base_ && !levels_.contains(made)) --made;
  if (!levels_.contains(made)) {
    const Raster read = read_(made);
    levels_[made] = read;
  }
  for (; made < level; ++made) levels_[made + 1] = halved(levels_[made]);
  return levels_[level];
}

double Pyramid::count() {
  if (!count_) {
    const Raster base = level(base_);
    count_ = base.count() * static_cast<double>(bounds_.area()) / static_cast<double>(base.bounds().area());
  }
  return *count_;
}

std::size_t Pyramid::large_bytes() const {
  std::size_t bytes = 0;
  for (const auto& [level, raster] : levels_)
    bytes += raster.bounds().area() > small_area ? raster.bytes() : 0;
  return bytes;
}

void Pyramid::release_large() {
  if (large_bytes() == 0) return;
  const int first_small = level_within(bounds_, small_area);
  level(first_small);
  levels_.erase(levels_.begin(), levels_.find(first_small));
}

}  // namespace correlate
