#pragma once

#include "filters/preview/previewer.h"

namespace correlate::gimp {

// A layer as a preview shows it, at any zoom.
class Backdrop {
 public:
  Backdrop(SharedLayer layer, Point origin, const Appearance& appearance);

  // With its sketch, view and subject.
  [[nodiscard]] Preview seen(const Look& look) const;
  void paint(Sketch& sketch, const Transform& view, const Rect& room) const;

 private:
  SharedLayer layer_;
  Point origin_;  // on the canvas
  Appearance appearance_;
  int level_;
  Raster overview_;  // at that level
};

}  // namespace correlate::gimp
