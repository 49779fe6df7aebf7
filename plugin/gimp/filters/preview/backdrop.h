#pragma once

#include "filters/preview/previewer.h"

namespace correlate::gimp {

// A layer as a preview shows it, at any zoom.
class Backdrop {
 public:
  Backdrop(SharedLayer layer, Point origin, const Appearance& appearance);

  // With its sketch, view and subject.
  [[nodiscard]] Preview seen(const Look& look) const;
  void paint(Sketch& sketch, const Transform& view, const Look& look) const;

  // Changes a copy of part of the layer, halved `level` times, unless the look is that of before.
  std::function<void(const Raster& part, int level, const Look&)> retouch;

 private:
  SharedLayer layer_;
  Point origin_;  // on the canvas
  Appearance appearance_;
  int level_;
  Raster overview_;  // at that level
};

}  // namespace correlate::gimp
