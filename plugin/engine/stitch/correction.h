// What no camera explains, such as parallax, is taken out by bending each frame a little.
#pragma once

#include "stitch/rig.h"

namespace correlate::stitch {

// Improves every frame's correction. `pixel` is the size of the pixels on which the points were measured.
void fit_corrections(Rig& rig, std::span<const Overlap> overlaps, double pixel);

// For each frame, the distance within which nine tenths of its points lie on their counterparts.
std::vector<double> misfits_of(const Rig& rig, std::span<const Overlap> overlaps, double pixel);

}  // namespace correlate::stitch
