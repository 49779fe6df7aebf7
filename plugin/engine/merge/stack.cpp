#include "merge/stack.h"

namespace correlate::merge {

Excerpt Excerpt::cut_to(const Rect& area) const {
  if (area == bounds()) return *this;
  return {cropped(layer, area.moved(-origin.x, -origin.y)), {area.x, area.y}};
}

std::optional<Point> Frame::offset() const {
  const Transform& pose = warp.transform();
  if (warp.field() || !pose.is_shift() || pose.shift() != rounded(pose.shift())) return std::nullopt;
  return pixel_at(pose.shift());
}

Rect Stack::bounds_of(int index) const {
  return intersection(frames[index].warp.bounds_of(frames[index].rect()), canvas());
}

}  // namespace correlate::merge
