#pragma once

#include <span>

#include "filters/align/align_inputs.h"

namespace correlate::gimp {

struct Move {
  host::Drawable layer;
  Transform pose;  // on the canvas

  // The move by offsets alone that does as well, if there is one.
  [[nodiscard]] std::optional<Point> by_offsets() const;
};

// Why GIMP would not make the move; null if it would.
const char* obstacle_to(const Move& move);

// The canvas that the moves call for, where the present one is `now`; empty if there is none.
Rect fitted_canvas(const Rect& now, std::span<const Move> moves, Canvas canvas);

// Makes the moves and fits the canvas to the moved layers, as one undo step. Returns false if the canvas
// could not be fitted, since they have nothing in common or lie too far apart. `moved` is told how
// many moves have been made.
bool move_layers(int image, std::span<const Move> moves, Canvas canvas,
                 const std::function<void(int)>& moved);

}  // namespace correlate::gimp
