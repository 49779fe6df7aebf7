#pragma once

#include "device/context.h"
#include "register/patch.h"

namespace correlate::registration {

// For each area, the whole pixels by which its warp is off, by correlating gradients over a few pixels each
// way on the device; 0 where no other shift is clearly better. Warps go from the fixed picture to the moving
// one.
std::vector<Spot> search_patches(device::Context& context, const Control& control, const Patches& patches,
                                 std::span<const Rect> areas,
                                 const std::function<Transform(const Rect&)>& warp_of);

}  // namespace correlate::registration
