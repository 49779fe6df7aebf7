#pragma once

#include "host/pixel_transfer.h"
#include "image/raster.h"

namespace correlate::gimp {

// Gives a strip of a picture as floats, on any thread.
using RasterPainter = std::function<Raster(const Rect& strip)>;

// Fills a drawable with `area` of a picture.
void write_raster(const host::Drawable& drawable, const Rect& area, const RasterPainter& paint,
                  const RowsMoved& moved, std::optional<std::span<const Rect>> needed = {});
// A layer of `area` of a picture, which is not yet in the image.
host::Drawable painted_layer(int image, const std::string& name, const Rect& area, bool alpha,
                             const RasterPainter& paint, const RowsMoved& moved);

// Refuses an indexed image, whose palette could not hold a new layer's colours.
void require_full_colour(int image);

}  // namespace correlate::gimp
