#pragma once

#include "find/coarse_search.h"

// What the ways of following a lead share.
namespace correlate::find {

// Follows a lead down to the scene's own pixels; none if it leads outside the limits. With `hopeful`, it
// gives up on a lead that is not going to reach the threshold, and scores it minus infinity.
using Follow = std::function<std::optional<Found>(const Lead& lead, bool hopeful)>;

// The nearest pose whose angle and scale are allowed.
Transform within_limits(const Transform& pose, const Model& model, const Options& options);
bool is_allowed(const Transform& pose, const Model& model, const Options& options);

// Tries small moves, turns and scalings in turn, from `step` pixels down to `least_step`.
Found polished(Found found, double step, double least_step, const Model& model,
               const std::function<std::optional<Found>(const Transform&)>& scored);

// The pixels at `level` in and around `pattern`, a part of the scene.
Raster scene_around(const PreparedLayer& scene, const Rect& pattern, int channels, int level, double gain);

}  // namespace correlate::find
