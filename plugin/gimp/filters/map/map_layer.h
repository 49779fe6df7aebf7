#pragma once

#include <string>

#include "host/pixel_transfer.h"
#include "jobs/map_painter.h"

namespace correlate::gimp {

// Adds the map above `scene` at `offset` on the canvas, or to a new image of the same size if the
// scene's cannot hold it. Returns the new layer.
host::Drawable add_map_layer(const ScoreMap& map, Output output, const host::Drawable& scene, Point offset,
                             const std::string& name, const RowsMoved& moved);

}  // namespace correlate::gimp
