#pragma once

#include <cairo.h>
#include <gdk-pixbuf/gdk-pixbuf.h>

#include <array>
#include <functional>
#include <memory>
#include <span>

#include "register/pose.h"
#include "register/raster.h"

namespace correlate::gimp {

// The picture of a preview. It uses neither GTK nor libgimp, so any thread can draw it.
class Sketch {
 public:
  static constexpr Rect whole{0, 0, 480, 340};
  using Colour = std::array<double, 4>;  // sRGB and alpha

  Sketch();

  // The pose that shows all of `subject`, as large as fits, in the middle of `room`.
  static Pose fitting(const Rect& subject, const Rect& room = whole);
  // A picture as it looks from `view`, in `area` of the sketch.
  static Raster seen(Raster picture, const Pose& view, const Rect& area);

  // Over a checkerboard.
  void paint(const Rect& area, const std::function<Colour(Point)>& colour_at);
  void paint(const Raster& picture, const Pose& view, bool linear);
  void outline(std::span<const Spot> corners, std::span<const Pose> poses);

  [[nodiscard]] GdkPixbuf* new_pixbuf() const;

 private:
  [[nodiscard]] std::uint32_t& pixel(int x, int y) const;

  std::shared_ptr<cairo_surface_t> surface_;
};

}  // namespace correlate::gimp
