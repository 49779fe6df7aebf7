#include "blend/coarse_bands.h"

#include "image/filters.h"

namespace correlate::blend {

CoarseBands::CoarseBands(const Rect& canvas, int colours, int least_side) : canvas_(canvas) {
  for (Rect area = canvas_;; area = at_level(area, 1)) {
    const Raster& sum = sums_.emplace_back(area, colours, true);
    for (int plane = 0; plane < sum.planes(); ++plane)
      update(sum.plane(plane), [](float& value) { value = 0; });
    if (std::min(area.width, area.height) < least_side) break;
  }
}

void CoarseBands::add(const Raster& picture, const Raster& weights) {
  Raster level = extended(picture, canvas_), weight = extended(weights, canvas_);
  for (const Raster& sum : sums_) {
    const Raster coarser = halved(level);
    if (&sum != &sums_.back())
      update(level, [](float& value, float low) { value -= low; }, doubled(coarser, level.bounds()));
    update(sum, [](float& total, float value, float share) { total += share * value; }, level, weight);
    update(weights_of(sum), [](float& total, float share) { total += share; }, weight);
    level = coarser;
    weight = halved(weight);
  }
}

Raster CoarseBands::blend(int level) const {
  const int top = static_cast<int>(sums_.size()) - 1;
  if (level > top) return halved(blend(level - 1));
  const Raster& sum = sums_[level];
  const Raster result =
      level < top ? doubled(blend(level + 1), sum.bounds()) : zeros(sum.bounds(), sum.channels());
  update(
      result, [](float& value, float total, float weight) { value += total / (weight + 1e-30F); }, sum,
      weights_of(sum));
  return result;
}

}  // namespace correlate::blend
