// Measures where many small patches lie, when a smooth mapping says so to within a few pixels.
#pragma once

#include "geometry/warp.h"
#include "register/frame_pair.h"

namespace correlate::registration {

// In pixels. Patches that are nearer to each other than this tell much the same.
constexpr double least_patch_stride = 10;

// Adds a grid of patches within `area`, wherever both pictures have pixels. Mappings go from the fixed
// picture to the moving one.
void lay_patches(Patches& patches, const Rect& area, double stride, const Mapping& mapping);

// A correspondence for each patch that matches. The pair lends only its device.
std::vector<Correspondence> track_patches(const FramePair& pair, const Patches& patches,
                                          const Mapping& mapping);

}  // namespace correlate::registration
