#pragma once

#include <string>

#include "correlate/score_map.h"
#include "host/pixel_transfer.h"

namespace correlate::gimp {

enum class Output { heat, gray, values };

// Makes an image of the map alone, and returns its layer.
host::Drawable new_map_image(const ScoreMap& map, Output output, const std::string& name,
                             const RowsMoved& moved);

// Adds the map above `scene` at `offset` on the canvas, or to a new image of the same size if the
// scene's cannot hold it. Returns the new layer.
host::Drawable add_map_layer(const ScoreMap& map, Output output, const host::Drawable& scene, Point offset,
                             const std::string& name, const RowsMoved& moved);

}  // namespace correlate::gimp
