#include "merge/wrapping.h"

#include <numeric>

namespace correlate::merge {

Wrapping::Wrapping(const Stack& stack, const Rect& canvas, int reach)
    : canvas_(canvas), reach_(stack.wraps ? std::clamp(reach, 1, canvas.width) : 0), poles_(stack.poles) {}

Rect Wrapping::widened(const Rect& area) const {
  if (reach_ == 0 || area.empty() || (area.x >= 2 * reach_ && area.right() <= canvas_.width - 2 * reach_))
    return area;
  return {-2 * reach_, area.y, canvas_.width + 4 * reach_, area.height};
}

Point Wrapping::on_canvas(Point at) const {
  return {reach_ == 0 ? at.x : (at.x + 2 * canvas_.width) % canvas_.width, at.y};
}

void Wrapping::join_ends(const Raster& picture) const {
  if (picture.bounds().x >= 0) return;
  for_each_pixel({-reach_, picture.bounds().y, reach_, picture.bounds().height}, [&](Point at) {
    for (int c = 0; c < picture.channels(); ++c) {
      float& value = *picture.at(c, at.x + canvas_.width, at.y);
      value = std::lerp(*picture.at(c, at.x, at.y), value,
                        static_cast<float>(-at.x) / static_cast<float>(reach_));
    }
  });
}

void Wrapping::join_poles(const Raster& picture) const {
  for (const int pole : {0, 1}) {
    for (int depth = 0; poles_.at(pole) && depth < std::min(reach_, canvas_.height); ++depth) {
      for (int c = 0; c < picture.channels(); ++c) {
        const std::span row = picture.cropped(canvas_).row(c, pole == 0 ? depth : canvas_.height - 1 - depth);
        const float mean = std::reduce(row.begin(), row.end()) / static_cast<float>(row.size());
        for (float& value : row)
          value = std::lerp(mean, value, static_cast<float>(depth) / static_cast<float>(reach_));
      }
    }
  }
}

}  // namespace correlate::merge
