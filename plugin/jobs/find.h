#pragma once

#include "find/find.h"
#include "jobs/parameters.h"
#include "jobs/search.h"

namespace correlate::jobs {

enum class FindOutput { selection, path, none, numbers };

struct FindSettings {
  // Of Find or Replace. Refuses values that are not allowed.
  FindSettings(const Procedure& procedure, const Values& values);

  Terms terms;
  find::Options options;
  bool automatic;  // whether the threshold, `isolate` and `faint` are left to the search
  std::string device;
};

// What a search has found, and with which settings in the end.
struct Search {
  FindSettings settings;
  Comparison comparison;
  find::Findings findings{};  // the poses lay the pattern on the scene
};

// `comparison` is of the inputs, on the settings' terms.
Search search_in(Correlator& correlator, const Inputs& inputs, const Comparison& comparison,
                 FindSettings settings, const Control& control);

struct Copies : Search {
  // The same matches, with poses that lay the pattern on the canvas.
  [[nodiscard]] std::vector<find::Found> on_canvas() const;

  Inputs inputs;
  std::string advice{};
};

// If there are none and `advises` is set, it searches again, for advice on another measure.
Copies find_copies(const FindSettings& settings, const SearchSource& source, bool advises, EngineTask& engine,
                   Progress& progress, Span span);

// The same copies in coordinates that are larger by `shift`.
std::vector<find::Found> moved_by(std::vector<find::Found> copies, Spot shift);

// For a search that found nothing.
std::string no_match_message(const find::Findings& findings, double threshold);
// For that too. It searches again, by `edges`, and is empty unless that finds something.
std::string advice_on_edges(Correlator& correlator, const Inputs& inputs, Terms terms, find::Options options,
                            const Control& control);

}  // namespace correlate::jobs
