#pragma once

#include "find/find.h"
#include "jobs/parameters.h"
#include "jobs/search.h"

namespace correlate::jobs {

enum class FindOutput { selection, path, none };

struct FindSettings {
  // Refuses values that are not allowed.
  FindSettings(const Procedure& procedure, const Values& values);

  Terms terms;
  find::Options options;
  FindOutput output;
  std::string device;
};

struct Copies {
  find::Findings findings;  // the poses lay the pattern on the canvas
  Layer pattern;
  std::string advice{};
};

// If there are none and `advises` is set, it searches again, for advice on another measure.
Copies find_copies(const FindSettings& settings, const SearchSource& source, bool advises, EngineTask& engine,
                   Progress& progress, Span span);

// For a search that found nothing.
std::string no_match_message(const find::Findings& findings, double threshold);
// For that too. It searches again, by `edges`, and is empty unless that finds something.
std::string advice_on_edges(Correlator& correlator, const Inputs& inputs, Terms terms, find::Options options,
                            const Control& control);

}  // namespace correlate::jobs
