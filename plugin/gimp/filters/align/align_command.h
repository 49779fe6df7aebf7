#pragma once

#include <array>

#include "geometry/transform.h"
#include "procedures/parameters.h"

namespace correlate::gimp {

struct AlignReport {
  struct Outcome {
    int layer;
    const char* why_skipped;  // null if it was aligned
    std::array<double, 5> row;
    Transform::Matrix matrix;
    double misfit;
  };

  std::vector<Outcome> outcomes;  // without the reference
  std::string device;
  bool by_selection = false;
};

// The image is touched only once every layer's place is known.
AlignReport align_image(const Procedure& procedure, const Call& call, EngineTask& engine);
// plug-in-correlate-align: the same, and tells the user of layers that were skipped.
Values align_by_content(const Procedure& procedure, const Call& call, EngineTask& engine);
// plug-in-correlate-register.
Values register_layers(const Procedure& procedure, const Call& call, EngineTask& engine);

}  // namespace correlate::gimp
