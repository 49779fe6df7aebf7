// A full turn's canvas has no ends. Filters see it with its two ends repeated beyond each other.
#pragma once

#include "image/raster.h"
#include "merge/stack.h"

namespace correlate::merge {

// Unless the stack wraps, all of these leave things as they are.
class Wrapping {
 public:
  // The canvas is the stack's at some level, and filters reach about `reach` of its pixels.
  Wrapping(const Stack& stack, const Rect& canvas, int reach);

  // All the width that is repeated if `area` comes near an end; otherwise `area`.
  [[nodiscard]] Rect widened(const Rect& area) const;
  [[nodiscard]] Point on_canvas(Point at) const;
  // Fades one end of a picture that has been widened into its other end, so that they join exactly.
  void join_ends(const Raster& picture) const;
  // Towards a pole, where a whole row is one point, fades each row into its mean.
  void join_poles(const Raster& picture) const;

 private:
  Rect canvas_;
  int reach_;  // 0 unless it wraps
  std::array<bool, 2> poles_;
};

}  // namespace correlate::merge
