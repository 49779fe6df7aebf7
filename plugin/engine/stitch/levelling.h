#pragma once

#include "align/frame_store.h"
#include "stitch/rig.h"

namespace correlate::stitch {

// Turns all the cameras so that the horizon is level.
void level_horizon(Rig& rig, align::FrameStore& frames);

}  // namespace correlate::stitch
