#pragma once

#include "stitch/rig.h"

namespace correlate::stitch {

// Whether an overlap that fits badly may be wrong. At first it is the cameras that are, and to close a full
// turn they must give way to it.
enum class Outliers { among_points, among_overlaps };

// Fits the rotations and the lens to all the overlaps at once, without the frames' corrections.
void adjust_bundle(Rig& rig, std::span<const Overlap> overlaps, Outliers outliers);

// The median distance by which the cameras miss an overlap's points.
double median_residual(const Rig& rig, const Overlap& overlap);

}  // namespace correlate::stitch
