#pragma once

#include <span>

#include "align/align.h"
#include "resample/warp_layer.h"

namespace correlate::jobs {

enum class Canvas { keep, common, all };

struct Move {
  int index;   // among the job's layers
  Rect place;  // where the layer lies on the canvas
  Warp warp;   // on the canvas

  // The transform that lays pixels on pixels and does as well, if there is one.
  [[nodiscard]] std::optional<Transform> exact() const;
  // The same if that needs only the offsets.
  [[nodiscard]] std::optional<Point> by_offsets() const;
  [[nodiscard]] Rect bounds() const { return exact() ? exact()->bounds_of(place) : warp.bounds_of(place); }
  // From the layer's own pixels to the canvas.
  [[nodiscard]] Warp from_layer() const;
  // Of all of the layer; without interpolation where none is needed.
  [[nodiscard]] Resampling resampling(Interpolation interpolation, const Encoding& encoding) const;
};

// Why the moved layer would be too large; null if it would not.
const char* overstretched(const Move& move);

// The canvas that the moves call for, where the present one is `now`; empty if there is none.
Rect fitted_canvas(const Rect& now, std::span<const Move> moves, Canvas canvas);

}  // namespace correlate::jobs
