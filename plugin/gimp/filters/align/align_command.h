#pragma once

#include "filters/align/align_inputs.h"

namespace correlate::gimp {

// The layers that a job has left out, and a line on each, after a line break.
struct Skipped {
  Skipped(const AlignInputs& inputs, const Placed& placed);

  std::vector<int> layers;
  std::string lines;
};

// plug-in-correlate-align. The image is touched only once all the new pixels exist.
Values align_by_content(const Procedure& procedure, const Call& call, EngineTask& engine);
// plug-in-correlate-register.
Values register_layers(const Procedure& procedure, const Call& call, EngineTask& engine);

}  // namespace correlate::gimp
