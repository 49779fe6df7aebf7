// In a bracket or a focus stack, each frame has a partner that stands in for it where it ends or shows
// something else: its neighbour on the way to the reference, which differs from it least.
#pragma once

#include "merge/ghosts.h"
#include "merge/thumbnails.h"

namespace correlate::merge {

// Gives the plan its order, and the frames their partners. `sorted` has neighbours next to each other.
void chain_to_reference(Plan& plan, std::span<const int> sorted);

// 1 within a frame, falling to 0 towards where it ends and its partner goes on. Both are weights.
Raster faded_at_end(const Raster& frame, const Raster& partner);

// Chains a bracket's frames by their exposures, and gives them their guides and gains. Returns each as the
// kernels will complete it, at the plan's level.
std::vector<Raster> complete_bracket(Plan& plan, Thumbnails& thumbnails, const tones::Model& model,
                                     const Pacing& pacing);

}  // namespace correlate::merge
