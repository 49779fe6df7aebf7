#include "retouch/pairing.h"

#include "image/morphology.h"
#include "resample/resample.h"

namespace correlate::retouch {

Raster shared_pixels(const Raster& one, const Raster& other) {
  return above(combined(std::ranges::min, weights_of(one), weights_of(other)), 0.5F);
}

Raster Pairing::target_in(const Rect& area, int level) const {
  const Rect cells = at_level(area, level);
  return framed(read_raster(*target, intersection(at_level_zero(cells, level), target->layer().rect()),
                            target->layer().colours(), level),
                cells);
}

Raster Pairing::source_in(const Rect& area, int level) const {
  const Rect cells = at_level(area, level);
  const int own = std::max(level - static_cast<int>(std::lround(std::log2(source_pixel()))), 0),
            colours = target->layer().colours();
  const Rect reach = at_level_zero(cells, level).grown(static_cast<int>(warp.deviation()) + 1);
  const Rect needed = intersection(warp.nearest_homography().inverse().bounds_of(reach).grown(4 << own),
                                   source->layer().rect());
  if (needed.empty()) return framed(Raster({}, colours, false), cells);
  const Raster picture = read_raster(*source, needed, colours, own);
  const Warp between = warp.between_levels(own, level);
  return between.is_homography()
             ? framed(resampled(picture, between.nearest_homography().inverse(), cells), cells)
             : remapped(picture, [&](Spot spot) { return between.backward(spot); }, cells);
}

double Pairing::source_pixel() const {
  return std::clamp(warp.nearest_homography().scale_at(centre_of(source->layer().rect())), 1e-3, 1e3);
}

Rect Pairing::overlap() const {
  return intersection(warp.bounds_of(source->layer().rect()), target->layer().rect());
}

}  // namespace correlate::retouch
