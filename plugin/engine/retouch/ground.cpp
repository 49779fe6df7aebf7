#include "retouch/ground.h"

#include "image/morphology.h"

namespace correlate::retouch {

int Ground::open(const Raster& mask) {
  is_open_.push_back(true);
  return holes_.add(mask);
}

View Ground::view(const Rect& area, int level) const {
  const Raster picture = read_raster(scene_, area, scene_.layer().colours(), level);
  const Raster known =
      above(weights_of(picture), static_cast<float>(0.9 * scene_.survey().whole().most_cover));
  overlay.lay_on(picture, level);
  for (const int hole : holes_.within(area)) {
    if (!is_open_[hole]) continue;
    const Raster& mask = holes_[hole];
    for_each_pixel(intersection(mask.bounds(), area), [&](Point at) {
      if (*mask.at(0, at.x, at.y) > 0) *known.at(0, at.x >> level, at.y >> level) = 0;
    });
  }
  return {picture.without_weights(), known};
}

}  // namespace correlate::retouch
