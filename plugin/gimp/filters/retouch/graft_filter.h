#pragma once

#include "filters/preview/previewer.h"
#include "host/host.h"
#include "jobs/graft.h"

namespace correlate::gimp {

// Which drawables a call of Take from Another Layer means. Nothing has been read yet.
struct GraftRoles {
  // Refuses a call that makes no sense.
  GraftRoles(const Call& call, const GraftSettings& settings);

  host::Drawable target, source;
  std::optional<Rect> selection;  // on the canvas
};

// plug-in-correlate-graft.
Values graft_into_layer(const Procedure& procedure, const Call& call, EngineTask& engine);
// The mended picture.
Previewer graft_previewer(const Procedure& procedure);

}  // namespace correlate::gimp
