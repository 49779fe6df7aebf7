#include "merge/stack.h"

namespace correlate::merge {

Excerpt Excerpt::cut_to(const Rect& area) const {
  if (area == bounds()) return *this;
  return {cropped(layer, area.moved(-origin.x, -origin.y)), {area.x, area.y}};
}

Rect Stack::bounds_of(int index) const {
  return intersection(frames[index].warp.bounds_of(frames[index].rect()), canvas());
}

}  // namespace correlate::merge
