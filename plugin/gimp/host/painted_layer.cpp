#include "host/painted_layer.h"

#include "image/packing.h"
#include "jobs/text.h"

namespace correlate::gimp {

void write_raster(const host::Drawable& drawable, const Rect& area, const RasterPainter& paint,
                  const RowsMoved& moved, std::optional<std::span<const Rect>> needed) {
  write_samples(
      drawable,
      [&](const Rect& strip, std::byte* samples) {
        pack(paint(strip.moved(area.x, area.y)), drawable.components, drawable.type, samples);
      },
      moved, needed);
}

host::Drawable painted_layer(int image, const std::string& name, const Rect& area, bool alpha,
                             const RasterPainter& paint, const RowsMoved& moved) {
  const host::Drawable layer =
      host::describe_drawable(host::new_layer(image, name, area.size(), alpha)).value();
  write_raster(layer, area, paint, moved);
  return layer;
}

void require_full_colour(int image) {
  if (host::describe_image(image).model == host::Model::indexed)
    fail(_("An indexed image has too few colors for the new layer. Convert it with Image > Mode > RGB."));
}

}  // namespace correlate::gimp
