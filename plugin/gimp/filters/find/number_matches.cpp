#include <cairo.h>

#include "filters/find/mark_matches.h"
#include "host/editing.h"
#include "host/painted_layer.h"
#include "image/filters.h"
#include "jobs/text.h"

namespace correlate::gimp {
namespace {

// Light on dark, which shows on any picture.
class Numbering {
 public:
  Numbering(const find::Shape& shape, std::span<const Transform> poses)
      : outline_(shape.outline()), poses_(poses) {
    for (const Spot corner : outline_)
      shape_ = enclosure(shape_, {pixel_at(corner).x, pixel_at(corner).y, 1, 1});
    const double digits = std::floor(std::log10(poses.size())) + 1;
    font_size_ = std::max(std::min(0.5 * shape_.height, shape_.width / std::max(digits, 2.0)), 11.0);
    reach_ = static_cast<int>(font_size_ * digits / 2) + 8;
  }

  [[nodiscard]] Rect bounds() const {
    Rect all;
    for (const Transform& pose : poses_) all = enclosure(all, pose.bounds_of(shape_).grown(reach_));
    return all;
  }

  // With sRGB's colours in `encoding`.
  [[nodiscard]] Raster drawn(const Rect& strip, int colours, const Encoding& encoding) const {
    const Raster picture(strip, 3, true);
    // Cairo's pictures are narrower than GIMP's.
    for (const Rect& part : cut(strip, {16384, strip.height})) {
      const std::unique_ptr<cairo_surface_t, void (*)(cairo_surface_t*)> surface(
          cairo_image_surface_create(CAIRO_FORMAT_ARGB32, part.width, part.height), cairo_surface_destroy);
      draw(surface.get(), part);
      const auto* pixels =
          reinterpret_cast<const std::uint32_t*>(cairo_image_surface_get_data(surface.get()));
      for_each_pixel(part, [&](Point at) {
        const std::uint32_t pixel = pixels[part.index_of(at.x, at.y)];
        const double alpha = pixel >> 24U;
        *picture.at(3, at.x, at.y) = static_cast<float>(alpha / 255);
        for (int c = 0; c < 3; ++c)
          *picture.at(c, at.x, at.y) =
              alpha == 0 ? 0
                         : static_cast<float>(encoding.stored_for(
                               srgb_encoding.light_of((pixel >> (16U - 8 * c) & 0xffU) / alpha)));
      });
    }
    return colours == 3 ? picture : with_weights(grey_of(picture), weights_of(picture));
  }

 private:
  void draw(cairo_surface_t* surface, const Rect& part) const {
    cairo_t* pen = cairo_create(surface);
    cairo_translate(pen, -part.x, -part.y);
    cairo_set_line_join(pen, CAIRO_LINE_JOIN_ROUND);
    cairo_select_font_face(pen, "sans-serif", CAIRO_FONT_SLANT_NORMAL, CAIRO_FONT_WEIGHT_BOLD);
    cairo_set_font_size(pen, font_size_);
    const double width = std::max(font_size_ / 14, 1.2);
    const auto rim = [&](double line) {
      cairo_set_source_rgb(pen, 0, 0, 0);
      cairo_set_line_width(pen, line);
      cairo_stroke_preserve(pen);
      cairo_set_source_rgb(pen, 1, 0.95, 0.2);
      cairo_set_line_width(pen, width);
    };
    for (int number = 0; const Transform& pose : poses_) {
      const std::string text = std::to_string(++number);
      if (intersection(pose.bounds_of(shape_).grown(reach_), part).empty()) continue;
      for (const Spot corner : outline_) cairo_line_to(pen, pose(corner).real(), pose(corner).imag());
      cairo_close_path(pen);
      rim(2.4 * width);
      cairo_stroke(pen);
      cairo_text_extents_t extents;
      cairo_text_extents(pen, text.c_str(), &extents);
      const Spot middle = pose(centre_of(shape_));
      cairo_move_to(pen, middle.real() - extents.x_bearing - extents.width / 2,
                    middle.imag() - extents.y_bearing - extents.height / 2);
      cairo_text_path(pen, text.c_str());
      rim(2.4 * width);
      cairo_fill(pen);
    }
    cairo_destroy(pen);
    cairo_surface_flush(surface);
  }

  std::vector<Spot> outline_;
  std::span<const Transform> poses_;
  Rect shape_;
  double font_size_;
  int reach_;  // how far beyond the shape a number may go
};

}  // namespace

void number_matches(int image, const find::Shape& shape, std::span<const Transform> poses) {
  const Numbering numbering(shape, poses);
  const host::Image format = host::describe_image(image);
  const Rect on_canvas = intersection(numbering.bounds(), format.canvas()),
             area = on_canvas.empty() ? numbering.bounds() : on_canvas;
  const RasterPainter paint = [&, encoding = encoding_of(image)](const Rect& strip) {
    return numbering.drawn(strip, format.model == host::Model::gray ? 1 : 3, encoding);
  };
  insert_above(painted_layer(image, plural("%d match", "%d matches", static_cast<int>(poses.size())), area,
                             true, paint, [](double) {}),
               {area.x, area.y}, host::none);
}

}  // namespace correlate::gimp
