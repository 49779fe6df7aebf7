#pragma once

#include "filters/inputs.h"
#include "find/find.h"

namespace correlate::gimp {

enum class FindOutput { selection, path, none };

struct FindSettings {
  // Refuses values that are not allowed.
  FindSettings(const Procedure& procedure, const Values& values);

  Terms terms;
  find::Options options;
  FindOutput output;
  std::string device;
};

// plug-in-correlate-find. The image is touched only once every match is known.
Values find_copies(const Procedure& procedure, const Call& call, EngineTask& engine);

// For a search that found nothing.
std::string no_match_message(const find::Findings& findings, double threshold);

}  // namespace correlate::gimp
