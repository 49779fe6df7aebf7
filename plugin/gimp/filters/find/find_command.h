#pragma once

#include "filters/inputs.h"
#include "jobs/find.h"

namespace correlate::gimp {

// The copies that a call means, with those that the user has clicked. It tells the user if there are none.
struct Picked {
  Picked(const FindSettings& settings, const Call& call, const Roles& roles, EngineTask& engine,
         Progress& progress, Span span);

  Copies copies;
  std::vector<find::Found> matches;  // their poses lay the pattern on the canvas
  std::vector<double> rows;          // the same, as the procedures return them
};

// plug-in-correlate-find. The image is touched only once every match is known.
Values find_in_layer(const Procedure& procedure, const Call& call, EngineTask& engine);

}  // namespace correlate::gimp
