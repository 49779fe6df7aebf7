#include "image/masked_raster.h"

namespace correlate {
namespace {

bool is_all_one(const Raster& raster, int plane) {
  const Rect& all = raster.bounds();
  for (int y = all.y; y < all.bottom(); ++y)
    if (std::ranges::count(raster.row(plane, y), 1.0F) < all.width) return false;
  return true;
}

}  // namespace

float MaskedRaster::weight(Point pixel) const {
  const float own = plain_.weight(pixel);
  return mask_ && own > 0 ? own * *mask_->at(0, pixel.x >> levels_, pixel.y >> levels_) : own;
}

Raster MaskedRaster::cropped(const Rect& area) const {
  Raster part = plain_.cropped(area);
  const Rect& all = part.bounds();
  if (all.empty()) return part;
  if (!mask_ || is_all_one(mask_->cropped(at_level(all, levels_)), 0))
    return part.weighted() && is_all_one(part, part.channels()) ? part.without_weights() : part;

  Raster masked(all, part.channels(), true);
  for_each_row(all, [&, &mask = *mask_](int y) {
    for (int c = 0; c < part.channels(); ++c) std::ranges::copy(part.row(c, y), masked.row(c, y).begin());
    const float* kept = mask.row(0, y >> levels_).data();
    const std::span<float> weights = masked.row(part.channels(), y);
    for (int x = 0; x < all.width; ++x) weights[x] = kept[((all.x + x) >> levels_) - mask.bounds().x];
    if (part.weighted())
      std::ranges::transform(weights, part.row(part.channels(), y), weights.begin(), std::multiplies());
  });
  return masked;
}

}  // namespace correlate
