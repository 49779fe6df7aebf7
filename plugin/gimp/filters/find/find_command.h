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
// For that too. It searches again, by `edges`, and is empty unless that finds something.
std::string advice_on_edges(Correlator& correlator, const Inputs& inputs, Terms terms, find::Options options,
                            const Control& control);

}  // namespace correlate::gimp
