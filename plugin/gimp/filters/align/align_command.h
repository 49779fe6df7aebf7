#pragma once

#include <array>

#include "align/align.h"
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
  align::Options options;
  bool by_selection = false;
};

// A line for each, after a line break.
std::string list_of_skipped(const AlignReport& alignment);

// The image is touched only once all the new pixels exist. With `known` placements, by layer, nothing is
// measured.
AlignReport align_image(const Procedure& procedure, const Call& call, EngineTask& engine,
                        const std::map<int, align::Placement>& known = {});
// plug-in-correlate-align: the same, and tells the user of layers that were skipped.
Values align_by_content(const Procedure& procedure, const Call& call, EngineTask& engine);
// plug-in-correlate-register.
Values register_layers(const Procedure& procedure, const Call& call, EngineTask& engine);

}  // namespace correlate::gimp
