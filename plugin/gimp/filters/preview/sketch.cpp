#include "filters/preview/sketch.h"

#include "image/filters.h"
#include "jobs/heat_ramp.h"
#include "resample/resample.h"

namespace correlate::gimp {

Sketch::Sketch(const Rect& whole)
    : whole_(whole),
      surface_(cairo_image_surface_create(CAIRO_FORMAT_ARGB32, whole_.width, whole_.height),
               cairo_surface_destroy) {}

Transform Sketch::fitting(const Rect& subject, const Rect& room) {
  const double scale = std::min(static_cast<double>(room.width) / subject.width,
                                static_cast<double>(room.height) / subject.height);
  return Transform::taking(centre_of(subject), centre_of(room), scale);
}

std::uint32_t& Sketch::pixel(int x, int y) const {
  return reinterpret_cast<std::uint32_t*>(
      cairo_image_surface_get_data(surface_.get()))[whole_.index_of(x, y)];
}

void Sketch::paint(const Rect& area, const std::function<Colour(Point)>& colour_at) {
  cairo_surface_flush(surface_.get());
  const Rect shown = intersection(area, whole_);
  for (int y = shown.y; y < shown.bottom(); ++y) {
    for (int x = shown.x; x < shown.right(); ++x) {
      const Colour colour = colour_at({x, y});
      const double check = (x / 8 + y / 8) % 2 == 0 ? 0.4 : 0.6;
      std::uint32_t packed = 0xff;
      for (int c = 0; c < 3; ++c)
        packed = packed << 8U | to_sample<std::uint8_t>(std::lerp(check, colour[c], colour[3]));
      pixel(x, y) = packed;
    }
  }
  cairo_surface_mark_dirty(surface_.get());
}

void Sketch::paint(const Raster& picture, const Transform& view, const Appearance& appearance) {
  if (intersection(view.bounds_of(picture.bounds()), whole_).empty()) return;
  const Raster shown =
      antialiased(picture, view.inverse(), intersection(view.bounds_of(picture.bounds()), whole_));
  paint(shown.bounds(), [&](Point at) {
    const auto stored = [&](int c) { return double{*shown.at(c % shown.channels(), at.x, at.y)}; };
    const std::array<double, 3> seen = appearance.on_screen({stored(0), stored(1), stored(2)});
    Colour colour{0, 0, 0, shown.weight(at)};
    std::ranges::transform(seen, colour.begin(), [](double value) { return std::clamp(value, 0.0, 1.0); });
    return colour;
  });
}

void Sketch::tint(const Rect& area, const std::function<Colour(Point)>& colour_at) {
  paint(area, [&](Point at) {
    Colour colour = colour_at(at);
    for (unsigned c = 0; c < 3; ++c)
      colour.at(c) = std::lerp((pixel(at.x, at.y) >> (16 - 8 * c) & 0xffU) / 255.0, colour.at(c), colour[3]);
    colour[3] = 1;
    return colour;
  });
}

void Sketch::dim_outside(const Rect& area) {
  cairo_t* pen = cairo_create(surface_.get());
  for (const Rect& edge : {whole_, area}) cairo_rectangle(pen, edge.x, edge.y, edge.width, edge.height);
  cairo_set_fill_rule(pen, CAIRO_FILL_RULE_EVEN_ODD);
  cairo_set_operator(pen, CAIRO_OPERATOR_ATOP);
  cairo_set_source_rgba(pen, 0, 0, 0, 0.55);
  cairo_fill(pen);
  cairo_destroy(pen);
  cairo_surface_flush(surface_.get());
}

void Sketch::outline(std::span<const Spot> corners, std::span<const Transform> poses, bool dimmed) {
  cairo_t* pen = cairo_create(surface_.get());
  for (const Transform& pose : poses) {
    cairo_new_sub_path(pen);
    for (const Spot corner : corners) cairo_line_to(pen, pose(corner).real(), pose(corner).imag());
    cairo_close_path(pen);
  }
  // A light line on a dark one shows on any picture.
  cairo_set_line_join(pen, CAIRO_LINE_JOIN_ROUND);
  const double dash = 4;
  cairo_set_dash(pen, &dash, dimmed ? 1 : 0, 0);
  cairo_set_source_rgba(pen, 0, 0, 0, dimmed ? 0.45 : 0.7);
  cairo_set_line_width(pen, dimmed ? 3 : 3.5);
  cairo_stroke_preserve(pen);
  cairo_set_source_rgba(pen, dimmed ? 1 : 0.3, 1, 1, dimmed ? 0.8 : 1);
  cairo_set_line_width(pen, dimmed ? 1 : 1.5);
  cairo_stroke(pen);
  cairo_destroy(pen);
  cairo_surface_flush(surface_.get());
}

void Sketch::label(const std::string& text, Spot middle, bool dimmed) {
  constexpr double height = 15, padding = 3;
  cairo_t* pen = cairo_create(surface_.get());
  cairo_font_options_t* options = cairo_font_options_create();
  cairo_font_options_set_antialias(options, CAIRO_ANTIALIAS_GRAY);
  cairo_set_font_options(pen, options);
  cairo_font_options_destroy(options);
  cairo_set_font_size(pen, 11);
  cairo_text_extents_t extents;
  cairo_text_extents(pen, text.c_str(), &extents);
  const double width = std::ceil(extents.x_advance) + 2 * padding,
               left = std::max(
                   std::min(std::round(middle.real() - width / 2), whole_.width - width - padding), padding),
               top = std::clamp(std::round(middle.imag() - height / 2), 0.0, whole_.height - height);
  cairo_rectangle(pen, left, top, width, height);
  cairo_set_source_rgba(pen, 0, 0, 0, dimmed ? 0.45 : 0.75);
  cairo_fill(pen);
  cairo_move_to(pen, left + padding, top + height - 4);
  cairo_set_source_rgba(pen, 1, 1, 1, dimmed ? 0.75 : 1);
  cairo_show_text(pen, text.c_str());
  cairo_destroy(pen);
  cairo_surface_flush(surface_.get());
}

GdkPixbuf* Sketch::new_pixbuf() const {
  GdkPixbuf* pixbuf = gdk_pixbuf_new(GDK_COLORSPACE_RGB, TRUE, 8, whole_.width, whole_.height);
  guchar* to = gdk_pixbuf_get_pixels(pixbuf);
  for (int y = 0; y < whole_.height; ++y)
    for (int x = 0; x < whole_.width; ++x)
      for (const unsigned shift : {16U, 8U, 0U, 24U}) *to++ = static_cast<guchar>(pixel(x, y) >> shift);
  return pixbuf;
}

}  // namespace correlate::gimp
