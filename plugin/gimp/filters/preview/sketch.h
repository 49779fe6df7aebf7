#pragma once

#include <cairo.h>
#include <gdk-pixbuf/gdk-pixbuf.h>

#include <array>
#include <functional>
#include <memory>
#include <span>
#include <string>

#include "filters/preview/appearance.h"
#include "geometry/transform.h"
#include "image/raster.h"

namespace correlate::gimp {

// The picture of a preview. It uses neither GTK nor libgimp, so any thread can draw it.
class Sketch {
 public:
  using Colour = std::array<double, 4>;  // sRGB and alpha

  explicit Sketch(const Rect& whole);

  // The pose that shows all of `subject`, as large as fits, in the middle of `room`.
  static Transform fitting(const Rect& subject, const Rect& room);

  // Over a checkerboard.
  void paint(const Rect& area, const std::function<Colour(Point)>& colour_at);
  void paint(const Raster& picture, const Transform& view, const Appearance& appearance);
  // Lays translucent colours over what is there.
  void tint(const Rect& area, const std::function<Colour(Point)>& colour_at);
  void dim_outside(const Rect& area);
  void outline(std::span<const Spot> corners, std::span<const Transform> poses, bool dimmed = false);
  // Centred on `middle`, as far as the sketch has room.
  void label(const std::string& text, Spot middle, bool dimmed = false);

  [[nodiscard]] GdkPixbuf* new_pixbuf() const;

 private:
  [[nodiscard]] std::uint32_t& pixel(int x, int y) const;

  Rect whole_;
  std::shared_ptr<cairo_surface_t> surface_;
};

}  // namespace correlate::gimp
