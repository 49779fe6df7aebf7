#pragma once

#include "filters/preview/sketch.h"
#include "merge/plan.h"

namespace correlate::gimp {

// Whether a plan tells where its picture comes from.
bool has_sources(const merge::Plan& plan);

// Tints each part by the frame that it owes most to, names those, and hatches the ghosts. `view` is from the
// plan's canvas to the sketch.
void paint_sources(Sketch& sketch, const Rect& room, const merge::Plan& plan, const Transform& view,
                   const std::function<std::string(int frame)>& name_of);

}  // namespace correlate::gimp
