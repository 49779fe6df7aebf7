#pragma once

#include <array>

#include "procedures/parameters.h"

namespace correlate::gimp {

struct Alignment {
  struct Outcome {
    int layer;
    const char* why_skipped;  // null if it was aligned
    std::array<double, 5> row;
  };

  std::vector<Outcome> outcomes;  // without the reference
  std::string device;
  bool by_selection = false;
};

// The image is touched only once every layer's place is known.
Alignment align_image(const Procedure& procedure, const Call& call, EngineTask& engine);
// plug-in-correlate-align: the same, and tells the user of layers that were skipped.
Values align_by_content(const Procedure& procedure, const Call& call, EngineTask& engine);

}  // namespace correlate::gimp
