#include "merge/coarse_bands.h"

#include <algorithm>

#include "image/filters.h"
#include "merge/thumbnail.h"

namespace correlate::merge {
namespace {

// Calls `change` with each value of `target`, and the values of the others at that pixel. One that has a
// single channel serves for all.
template <typename Change, typename... Others>
void update(const Raster& target, const Change& change, const Others&... others) {
  const Rect& all = target.bounds();
  for (int c = 0; c < target.channels(); ++c)
    for (int y = all.y; y < all.bottom(); ++y)
      for (int x = all.x; x < all.right(); ++x)
        change(*target.at(c, x, y), *others.at(c % others.channels(), x, y)...);
}

}  // namespace

CoarseBands::CoarseBands(const Stack& stack) : canvas_(at_level(stack.canvas(), top_level)) {
  for (Rect area = canvas_;; area = at_level(area, 1)) {
    const Raster& sum = sums_.emplace_back(area, stack.colours, true);
    for (int plane = 0; plane < sum.planes(); ++plane)
      update(sum.plane(plane), [](float& value) { value = 0; });
    if (std::min(area.width, area.height) <= 2) break;
  }
}

void CoarseBands::add(const Raster& picture, const Raster& weights, const std::optional<Raster>& change) {
  pictures_.push_back(picture);
  Raster level = extended(picture, canvas_), weight = extended(weights, canvas_);
  if (change) update(level, [](float& value, float more) { value += more; }, *change);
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

void CoarseBands::finish(Plan& plan) {
  for (auto sum = sums_.rbegin(); sum != sums_.rend(); ++sum) {
    update(*sum, [](float& value, float total) { value /= total + 1e-30F; }, weights_of(*sum));
    if (sum != sums_.rbegin())
      update(*sum, [](float& value, float low) { value += low; }, doubled(sum[-1], sum->bounds()));
  }
  for (std::size_t index = 0; index < pictures_.size(); ++index) {
    // A frame's weight spreads a little beyond it.
    const Rect area = intersection(pictures_[index].bounds().grown(2), canvas_);
    if (area.empty()) continue;
    const Raster offsets = extended(std::exchange(pictures_[index], {}), area);
    update(offsets, [](float& value, float mean) { value = mean - value; }, sums_[0]);
    plan.frames[index].offsets = offsets;
  }
}

}  // namespace correlate::merge
