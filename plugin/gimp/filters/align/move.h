#pragma once

#include <span>

#include "filters/align/align_inputs.h"

namespace correlate::gimp {

struct Move {
  int index;  // among the inputs' layers
  host::Drawable layer;
  Warp warp;  // on the canvas

  // The transform that lays pixels on pixels and does as well, if there is one.
  [[nodiscard]] std::optional<Transform> exact() const;
  // The same if that needs only the offsets.
  [[nodiscard]] std::optional<Point> by_offsets() const;
  [[nodiscard]] Rect bounds() const {
    return exact() ? exact()->bounds_of(layer.bounds) : warp.bounds_of(layer.bounds);
  }
};

// Why the moved layer would be too large; null if it would not.
const char* overstretched(const Move& move);
// Why the move cannot be made; null if it can. For GIMP's thread.
const char* obstacle_to(const Move& move);

// The canvas that the moves call for, where the present one is `now`; empty if there is none.
Rect fitted_canvas(const Rect& now, std::span<const Move> moves, Canvas canvas);

}  // namespace correlate::gimp
