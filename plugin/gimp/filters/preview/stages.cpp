#include "filters/preview/stages.h"

#include "image/raster.h"

namespace correlate::gimp {

void in_stages(const Comparison& full, const std::function<void(const Comparison&, int level)>& stage) {
  constexpr std::size_t most_pixels = 40'000'000;
  const Rect scene = full.scene->layer().rect(), pattern = full.pattern->layer().rect();
  const Rect both = enclosure(scene, pattern);
  int level = level_within(both, quick_pixels);
  while (level > level_within(both, most_pixels) && std::min(pattern.width, pattern.height) >> level < 12)
    --level;
  if (level > 0) {
    const auto reduced = [&](const SharedLayer& layer) {
      return read_raster(*layer, layer->layer().rect(), full.picture_channels(), level).prepared();
    };
    const Comparison small = full.of(reduced(full.scene), reduced(full.pattern_picture), full.min_overlap);
    if (full.is_flat() || !small.is_flat()) stage(small, level);
  }
  if (both.area() <= most_pixels && (level == 0 || pattern.area() <= 4 * quick_pixels)) stage(full, 0);
}

}  // namespace correlate::gimp
